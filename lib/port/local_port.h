#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "wire/link_rate.h"

namespace ibx {

struct PortName {
  std::string device;
  PortNumber number = 0;
  friend bool operator==(const PortName&, const PortName&) = default;
};

std::string to_string(const PortName& name);  // "mlx5_0:1"

// A port of this host, as it was when last read.
struct LocalPort {
  PortName name;
  // Where SMPs go: `name`, or its partner where the adapter has a separate SMI device. None without a QP0.
  std::optional<PortName> smi;
  bool is_infiniband = true;  // else Ethernet
  // An XDR adapter's port, whose link is several planes. SMPs must then go by directed route.
  bool has_planes = false;
  // It leads only to the switches of this host's own GPU board, and is no way into the cluster.
  bool is_management_bridge = false;
  PortState state = PortState::down;
  PhysicalState physical_state = PhysicalState::polling;
  LinkRate rate;
  Guid node_guid{};
  PortNumber device_port_count = 1;
  Gid gid;  // the subnet prefix and the port GUID
  Lid lid{};
  uint8_t lmc = 0;
  Lid sm_lid{};
  uint8_t sm_sl = 0;
  uint32_t capability_mask = 0;
  std::vector<uint16_t> pkeys;                // by table index; filled only for a port that is open
  std::optional<uint16_t> chosen_pkey_index;  // the user's choice, in place of the default partition's

  [[nodiscard]] bool active() const { return state == PortState::active; }
  [[nodiscard]] bool link_up() const { return state > PortState::down; }
  // The table index for a partition, preferring full membership. For 0: the chosen index, else the default
  // partition, else index 0.
  [[nodiscard]] std::optional<uint16_t> pkey_index(uint16_t pkey) const;
  // Fails unless that entry of the table names a partition.
  [[nodiscard]] Result<> check_pkey_index(uint16_t index) const;
  friend bool operator==(const LocalPort&, const LocalPort&) = default;
};

}  // namespace ibx
