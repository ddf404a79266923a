#pragma once

#include "base/output.h"
#include "config/node_name_map.h"
#include "wire/field_text.h"

// Records as the stock saquery prints them. Each `record` has its type's full size.
namespace ibx::applets::saquery {

struct Presentation {
  const NodeNameMap& names;
  Keys keys = Keys::hidden;
  bool has_multicast_top = false;  // in SwitchInfoRecords, by the SA's ClassPortInfo
};

using TextPrinter = void(Output& out, Bytes record, const Presentation& how);

// One for each type of query.
TextPrinter print_class_port_info, print_node, print_port_info, print_sl_to_vl, print_pkeys, print_vl_arbitration,
    print_subscription, print_link, print_service, print_path, print_multicast_record, print_linear_forwarding,
    print_multicast_forwarding, print_guids, print_switch_info, print_sm_info;

// The short forms of -s and -g.
TextPrinter print_sm_port, print_multicast_group;
// For -m: the first lists the members of all groups, and the second those of one group.
void print_member(Output& out, Bytes record, std::string_view node_name);
void print_member_gid(Output& out, Bytes record, std::string_view node_name);

}  // namespace ibx::applets::saquery
