#include "applets/saquery/record_text.h"

#include "applets/saquery/dump.h"
#include "base/text.h"
#include "wire/sa_events.h"
#include "wire/sa_path.h"
#include "wire/sa_records.h"

namespace ibx::applets::saquery {
namespace {

// The byte that holds a field, which the stock tool shows as one number.
constexpr FieldInfo byte_of(const FieldInfo& field) {
  return {field.name, static_cast<uint16_t>(field.offset / 8 * 8), 8};
}

// The bits between two fields, or from one to the end of its record.
constexpr FieldInfo reserved_after(const FieldInfo& field, unsigned end) {
  const unsigned begin = field.offset + field.width;
  return {"reserved", static_cast<uint16_t>(begin), static_cast<uint16_t>(end - begin)};
}

std::string_view node_type_text(NodeType type) {
  constexpr std::array names{"UNKNOWN", "Channel Adapter", "Switch", "Router"};
  return names[raw(type) < names.size() ? raw(type) : 0];
}

std::string_view proxy_join_text(Bytes record) {
  return McMemberRecord::from(record).joined_by_proxy() ? "0x1" : "0x0";
}

}  // namespace

void print_class_port_info(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = ClassPortInfo;
  Dump(out, record, "SA ClassPortInfo:\n", 25)
      .decimal("Base version", R::base_version)
      .decimal("Class version", R::class_version)
      .upper_hex("Capability mask", R::capability_mask, 4)
      .upper_hex("Capability mask 2", R::capability_mask2, 8)
      .upper_hex("Response time value", R::response_time, 2)
      .gid("Redirect GID", R::redirect_gid)
      .upper_hex("Redirect TC/SL/FL", spanning(R::redirect_traffic_class, R::redirect_flow_label), 8)
      .decimal("Redirect LID", R::redirect_lid)
      .upper_hex("Redirect PKey", R::redirect_pkey, 4)
      .upper_hex("Redirect QP", R::redirect_qp, 8)
      .upper_hex("Redirect QKey", R::redirect_qkey, 8)
      .gid("Trap GID", R::trap_gid)
      .upper_hex("Trap TC/SL/FL", spanning(R::trap_traffic_class, R::trap_flow_label), 8)
      .decimal("Trap LID", R::trap_lid)
      .upper_hex("Trap PKey", R::trap_pkey, 4)
      .upper_hex("Trap HL/QP", spanning(R::trap_hop_limit, R::trap_qp), 8)
      .upper_hex("Trap QKey", R::trap_qkey, 8);
}

void print_node(Output& out, Bytes record, const Presentation& how) {
  using R = NodeRecord;
  const R node = R::from(record);
  Dump(out, record, "NodeRecord dump:\n")
      .decimal("lid", R::lid)
      .upper_hex("reserved", reserved_after(R::lid, R::info.offset))
      .upper_hex("base_version", R::base_version)
      .upper_hex("class_version", R::class_version)
      .text("node_type", node_type_text(node.get(R::type)))
      .decimal("num_ports", R::port_count)
      .guid("sys_guid", R::system_guid)
      .guid("node_guid", R::node_guid)
      .guid("port_guid", R::port_guid)
      .upper_hex("partition_cap", R::partition_capacity)
      .upper_hex("device_id", R::device_id)
      .upper_hex("revision", R::revision)
      .decimal("port_num", R::port)
      .upper_hex("vendor_id", R::vendor_id)
      .text("NodeDescription", how.names.name_of(node.get(R::node_guid), node.description_text()));
}

void print_port_info(Output& out, Bytes record, const Presentation& how) {
  using R = PortInfoRecord;
  Dump(out, record, "PortInfoRecord dump:\n\tRID\n")
      .decimal("EndPortLid", R::lid)
      .decimal("PortNum", R::port)
      .lower_hex("Options", R::options)
      .verbatim("\tPortInfo dump:\n");
  dump_fields(out, PortInfo::fields(), R::info.slice(record), how.keys, "\t\t");
  // These bits are reserved before XDR.
  if (PortInfo::extended_speed2_supported.read(R::info.slice(record)) != 0) {
    dump_fields(out, PortInfo::xdr_fields(), R::info.slice(record), how.keys, "\t\t");
  }
}

void print_sm_port(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = PortInfoRecord;
  Dump(out, record, "PortInfoRecord dump:\n")
      .decimal("EndPortLid", R::lid)
      .decimal("PortNum", R::port)
      .decimal("base_lid", R::base_lid)
      .decimal("master_sm_base_lid", R::sm_lid)
      .upper_hex("capability_mask", R::capability_mask);
}

void print_switch_info(Output& out, Bytes record, const Presentation& how) {
  using S = SwitchInfo;
  constexpr size_t column = 40;
  Dump(out, record, "SwitchInfoRecord dump:\n\t\tRID\n", column).decimal("LID", SwitchInfoRecord::lid);
  Dump dump(out, SwitchInfoRecord::info.slice(record), "\t\tSwitchInfo dump:\n", column);
  dump.upper_hex("LinearFDBCap", S::linear_capacity)
      .upper_hex("RandomFDBCap", S::random_capacity)
      .upper_hex("MulticastFDBCap", S::multicast_capacity)
      .upper_hex("LinearFDBTop", S::linear_top)
      .decimal("DefaultPort", S::default_port)
      .decimal("DefaultMulticastPrimaryPort", S::default_multicast_primary_port)
      .decimal("DefaultMulticastNotPrimaryPort", S::default_multicast_other_port)
      .upper_hex("LifeTimeValue/PortStateChange/OpSL2VL", byte_of(S::lifetime))
      .upper_hex("LIDsPerPort", S::lids_per_port)
      .upper_hex("PartitionEnforcementCap", S::partition_capacity)
      .upper_hex("flags", byte_of(S::enhanced_port0));
  if (how.has_multicast_top) dump.upper_hex("MulticastFDBTop", S::multicast_top);
}

void print_sm_info(Output& out, Bytes record, const Presentation& how) {
  using R = SmInfoRecord;
  Dump dump(out, record, "SMInfoRecord dump:\n\t\tRID\n", 22);
  dump.decimal("LID", R::lid).verbatim("\t\tSMInfo dump:\n").guid("GUID", R::guid);
  // The SA sends zero when it withholds the key, so a zero need not be hidden.
  const bool secret = how.keys == Keys::hidden && R::sm_key.read(record) != 0;
  if (secret) {
    dump.hidden("SM_Key");
  } else {
    dump.guid("SM_Key", R::sm_key);
  }
  dump.decimal("ActCount", R::activity_count).decimal("Priority", R::priority).decimal("SMState", R::state);
}

void print_link(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = LinkRecord;
  Dump(out, record, "LinkRecord dump:\n", 27)
      .decimal("FromLID", R::from_lid)
      .decimal("FromPort", R::from_port)
      .decimal("ToPort", R::to_port)
      .decimal("ToLID", R::to_lid);
}

void print_subscription(Output& out, Bytes record, const Presentation& how) {
  using R = InformInfoRecord;
  const bool generic = R::is_generic.read(record) != 0;
  Dump dump(out, record, "InformInfoRecord dump:\n\t\tRID\n");
  dump.gid("SubscriberGID", R::subscriber_gid)
      .upper_hex("SubscriberEnum", R::subscriber_enum)
      .verbatim("\t\tInformInfo dump:\n")
      .gid("gid", R::gid)
      .decimal("lid_range_begin", R::first_lid)
      .decimal("lid_range_end", R::last_lid)
      .upper_hex("is_generic", R::is_generic)
      .upper_hex("subscribe", R::subscribe)
      .upper_hex("trap_type", R::type);
  if (generic) {
    dump.decimal("trap_num", R::trap);
  } else {
    dump.upper_hex("dev_id", R::trap);
  }
  if (how.keys == Keys::shown) {
    dump.upper_hex("qpn", R::qpn, 6);
  } else {
    dump.hidden("qpn");
  }
  dump.upper_hex("resp_time_val", R::response_time).upper_hex(generic ? "node_type" : "vendor_id", R::producer, 6);
}

void print_service(Output& out, Bytes record, const Presentation& how) {
  using R = ServiceRecord;
  Dump dump(out, record, "ServiceRecord dump:\n");
  dump.guid("ServiceID", R::service_id)
      .gid("ServiceGID", R::gid)
      .upper_hex("ServiceP_Key", R::pkey)
      .upper_hex("ServiceLease", R::lease);
  if (how.keys == Keys::shown) {
    dump.text("ServiceKey", field_text(R::key, record));
  } else {
    dump.hidden("ServiceKey");
  }
  dump.text("ServiceName", without_controls(text_in(R::name.slice(record))));
  unsigned width = 8;
  for (const FieldInfo& data : {R::data8, R::data16, R::data32, R::data64}) {
    for (unsigned index = 0; index < data.width / width; ++index) {
      const std::string label = fmt::format("ServiceData{}.{}", width, index + 1);
      const FieldInfo entry = entry_of(data, width, index);
      if (width == 64) {
        dump.guid(label, entry);
      } else {
        dump.upper_hex(label, entry);
      }
    }
    width *= 2;
  }
}

void print_path(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = PathRecord;
  Dump(out, record, "PathRecord dump:\n")
      .guid("service_id", R::service_id)
      .gid("dgid", R::dgid)
      .gid("sgid", R::sgid)
      .decimal("dlid", R::dlid)
      .decimal("slid", R::slid)
      .upper_hex("hop_flow_raw", spanning(R::raw_traffic, R::hop_limit))
      .upper_hex("tclass", R::traffic_class)
      .upper_hex("num_path_revers", byte_of(R::path_count))
      .upper_hex("pkey", R::pkey)
      .upper_hex("qos_class", R::qos_class)
      .upper_hex("sl", R::sl)
      .upper_hex("mtu", byte_of(R::mtu))
      .upper_hex("rate", byte_of(R::rate))
      .upper_hex("pkt_life", byte_of(R::lifetime))
      .upper_hex("preference", R::preference)
      .upper_hex("resv2", reserved_after(R::preference, R::size * 8), 12);
}

void print_multicast_record(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = McMemberRecord;
  Dump(out, record, "MCMember Record dump:\n")
      .gid("MGID", R::mgid)
      .gid("PortGid", R::port_gid)
      .lower_hex("qkey", R::qkey)
      .lower_hex("mlid", R::mlid)
      .lower_hex("mtu", byte_of(R::mtu))
      .lower_hex("TClass", R::traffic_class)
      .lower_hex("pkey", R::pkey)
      .lower_hex("rate", byte_of(R::rate))
      .lower_hex("pkt_life", byte_of(R::lifetime))
      .lower_hex("SL", R::sl)
      .lower_hex("FlowLabel", R::flow_label)
      .lower_hex("HopLimit", R::hop_limit)
      .lower_hex("Scope", R::scope)
      .lower_hex("JoinState", R::join_state)
      .text("ProxyJoin", proxy_join_text(record));
}

void print_multicast_group(Output& out, Bytes record, const Presentation& /*how*/) {
  using R = McMemberRecord;
  Dump(out, record, "MCMemberRecord group dump:\n")
      .gid("MGID", R::mgid)
      .upper_hex("Mlid", R::mlid)
      .upper_hex("Mtu", byte_of(R::mtu))
      .upper_hex("pkey", R::pkey)
      .upper_hex("Rate", byte_of(R::rate))
      .upper_hex("SL", R::sl);
}

void print_member(Output& out, Bytes record, std::string_view node_name) {
  using R = McMemberRecord;
  Dump(out, record, "MCMemberRecord member dump:\n")
      .gid("MGID", R::mgid)
      .upper_hex("Mlid", R::mlid)
      .gid("PortGid", R::port_gid)
      .upper_hex("ScopeState", spanning(R::scope, R::join_state))
      .text("ProxyJoin", proxy_join_text(record))
      .text("NodeDescription", node_name);
}

void print_member_gid(Output& out, Bytes record, std::string_view node_name) {
  const Gid gid = McMemberRecord::from(record).get(McMemberRecord::port_gid);
  Dump(out, record, "").text("PortGid", fmt::format("{} ({})", to_string(gid), node_name));
}

}  // namespace ibx::applets::saquery
