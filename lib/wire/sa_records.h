#pragma once

#include "wire/node_info.h"
#include "wire/port_info.h"
#include "wire/sa.h"
#include "wire/sm_info.h"
#include "wire/switch_info.h"

// The records that describe nodes, ports, links, managers and services.
namespace ibx {

// IBA 15.2.5.2. There is one for each switch, and one for each linked port of other nodes.
struct NodeRecord : SaRecord<NodeRecord, 108> {
  static constexpr uint16_t id = 0x11;
  static constexpr std::string_view attribute_name = "NodeRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<NodeInfo> info{"info", 32, 320};
  static constexpr auto base_version = within(info, "base_version", NodeInfo::base_version);
  static constexpr auto class_version = within(info, "class_version", NodeInfo::class_version);
  static constexpr auto type = within(info, "node_type", NodeInfo::type);
  static constexpr auto port_count = within(info, "port_count", NodeInfo::port_count);
  static constexpr auto system_guid = within(info, "system_guid", NodeInfo::system_guid);
  static constexpr auto node_guid = within(info, "node_guid", NodeInfo::guid);
  static constexpr auto port_guid = within(info, "port_guid", NodeInfo::port_guid);
  static constexpr auto partition_capacity = within(info, "partition_capacity", NodeInfo::partition_capacity);
  static constexpr auto device_id = within(info, "device_id", NodeInfo::device_id);
  static constexpr auto revision = within(info, "revision", NodeInfo::revision);
  static constexpr auto port = within(info, "port", NodeInfo::local_port);
  static constexpr auto vendor_id = within(info, "vendor_id", NodeInfo::vendor_id);
  static constexpr Field<NodeDescription> description{"description", 352, 512};

  static constexpr auto components =
      in_wire_order(lid, base_version, class_version, type, port_count, system_guid, node_guid, port_guid,
                    partition_capacity, device_id, revision, port, vendor_id, description);

  // Any bytes that the node chose.
  [[nodiscard]] std::string_view description_text() const { return text_in(get_bytes(description)); }
};

// IBA 15.2.5.3
struct PortInfoRecord : SaRecord<PortInfoRecord, 68> {
  static constexpr uint16_t id = 0x12;
  static constexpr std::string_view attribute_name = "PortInfoRecord";
  // A modifier: the query's capability bits must be set, and the others may be anything.
  static constexpr uint32_t match_capability_bits = 0x80000000;

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<PortNumber> port{"port", 16, 8};
  static constexpr Field<uint8_t> options{"options", 24, 8};
  static constexpr Field<PortInfo> info{"info", 32, 512};
  static constexpr auto m_key = within(info, "m_key", PortInfo::m_key);
  static constexpr auto gid_prefix = within(info, "gid_prefix", PortInfo::gid_prefix);
  static constexpr auto base_lid = within(info, "base_lid", PortInfo::lid);
  static constexpr auto sm_lid = within(info, "sm_lid", PortInfo::sm_lid);
  static constexpr auto capability_mask = within(info, "capability_mask", PortInfo::capability_mask);

  static constexpr auto components =
      in_wire_order(lid, port, options, m_key, gid_prefix, base_lid, sm_lid, capability_mask);
};

// IBA 15.2.5.5
struct SwitchInfoRecord : SaRecord<SwitchInfoRecord, 24> {
  static constexpr uint16_t id = 0x14;
  static constexpr std::string_view attribute_name = "SwitchInfoRecord";
  // In the SA's ClassPortInfo, second mask: its records carry MulticastFDBTop.
  static constexpr uint32_t multicast_top_capability = 0x8;

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<SwitchInfo> info{"info", 32, 160};

  static constexpr auto components = in_wire_order(lid);
};

// IBA 15.2.5.9
struct SmInfoRecord : SaRecord<SmInfoRecord, 25> {
  static constexpr uint16_t id = 0x18;
  static constexpr std::string_view attribute_name = "SMInfoRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<SmInfo> info{"info", 32, 168};
  static constexpr auto guid = within(info, "guid", SmInfo::guid);
  static constexpr auto sm_key = within(info, "sm_key", SmInfo::key);
  static constexpr auto activity_count = within(info, "activity_count", SmInfo::activity);
  static constexpr auto priority = within(info, "priority", SmInfo::priority);
  static constexpr auto state = within(info, "state", SmInfo::state);

  static constexpr auto components = in_wire_order(lid, guid, sm_key, activity_count, priority, state);
};

// IBA 15.2.5.13. A cable has one for each direction.
struct LinkRecord : SaRecord<LinkRecord, 6> {
  static constexpr uint16_t id = 0x20;
  static constexpr std::string_view attribute_name = "LinkRecord";

  static constexpr Field<Lid> from_lid{"from_lid", 0, 16};
  static constexpr Field<PortNumber> from_port{"from_port", 16, 8};
  static constexpr Field<PortNumber> to_port{"to_port", 24, 8};
  static constexpr Field<Lid> to_lid{"to_lid", 32, 16};

  static constexpr auto components = in_wire_order(from_lid, from_port, to_port, to_lid);
};

// IBA 15.2.5.14
struct ServiceRecord : SaRecord<ServiceRecord, 176> {
  static constexpr uint16_t id = 0x31;
  static constexpr std::string_view attribute_name = "ServiceRecord";

  static constexpr Field<> service_id{"service_id", 0, 64};
  static constexpr Field<Gid> gid{"gid", 64, 128};
  static constexpr Field<uint16_t> pkey{"pkey", 192, 16};
  static constexpr Field<uint32_t> lease{"lease", 224, 32};
  static constexpr Field<> key{"key", 256, 128, print_key};
  static constexpr Field<> name{"name", 384, 512};
  // Arrays of 8-, 16-, 32- and 64-bit numbers. Each entry is a component, and none can be asked for here.
  static constexpr Field<> data8{"data8", 896, 128};
  static constexpr Field<> data16{"data16", 1024, 128};
  static constexpr Field<> data32{"data32", 1152, 128};
  static constexpr Field<> data64{"data64", 1280, 128};

  static constexpr auto components = in_wire_order(service_id, gid, pkey, lease, key, name);
};

}  // namespace ibx
