#pragma once

#include "wire/field_text.h"

namespace ibx {

// The stock tools' words for the coded fields of NodeInfo and PortInfo. A plural name prints a set of bits.
std::string print_node_type(const FieldInfo& field, Bytes block);
std::string print_capabilities(const FieldInfo& field, Bytes block);
std::string print_widths(const FieldInfo& field, Bytes block);
std::string print_supported_widths(const FieldInfo& field, Bytes block);
std::string print_width(const FieldInfo& field, Bytes block);
std::string print_speeds(const FieldInfo& field, Bytes block);
std::string print_port_state(const FieldInfo& field, Bytes block);
std::string print_physical_state(const FieldInfo& field, Bytes block);
std::string print_link_down_default(const FieldInfo& field, Bytes block);
std::string print_speed(const FieldInfo& field, Bytes block);
std::string print_mtu(const FieldInfo& field, Bytes block);
std::string print_vl_capacity(const FieldInfo& field, Bytes block);
std::string print_operational_vls(const FieldInfo& field, Bytes block);
std::string print_capabilities2(const FieldInfo& field, Bytes block);
std::string print_extended_speed(const FieldInfo& field, Bytes block);
std::string print_extended_speeds(const FieldInfo& field, Bytes block);
std::string print_enabled_extended_speeds(const FieldInfo& field, Bytes block);
std::string print_extended_speed2(const FieldInfo& field, Bytes block);
std::string print_extended_speeds2(const FieldInfo& field, Bytes block);

}  // namespace ibx
