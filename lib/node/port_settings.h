// Any setting in a port's PortInfo, at any SMP address. For one-shot commands: these run the loop.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "node/smp_reader.h"

namespace ibx {

// One port, as it was read.
struct QueriedPort {
  SmpAddress address;
  PortNumber number = 0;  // as asked; away from a switch, 0 is the port by which the request arrives
  NodeInfo node;
  PortInfo info;
  bool has_extended_speeds = false;
  bool has_xdr_speeds = false;
  std::optional<MlnxExtendedPortInfo> vendor;  // on the devices that have it

  [[nodiscard]] bool on_switch() const { return node.get(NodeInfo::type) == NodeType::switch_node; }
};

// With no `number`: the port by which the request arrives.
Result<QueriedPort> read_port(Engine& engine, const SmpAddress& address, std::optional<PortNumber> number,
                              bool ask_vendor);
// The port at the other end of a switch's cable.
Result<QueriedPort> read_peer(Engine& engine, const QueriedPort& port, bool ask_vendor);

// A sentence for each of width and speed in which the link runs below the best that both ends have enabled.
std::vector<std::string> shortfalls_of_link(const QueriedPort& port, const QueriedPort& peer);

struct PortSettings {
  PortState state = PortState::no_change;
  PhysicalState physical_state = PhysicalState::no_change;
  std::vector<std::pair<const FieldInfo*, uint64_t>> values;  // fields of PortInfo
  std::optional<bool> fdr10;
};

// Fails if the change would take down a link that others cannot do without (node/port_guard.h), or one by which the
// port is reached, unless that is the local adapter's own.
Result<> check_safe_to_set(Engine& engine, const QueriedPort& port, const PortSettings& wanted,
                           const NodeNameMap& names = {});

// Each sends one Set, and gives the node's answer. What is not in `wanted` keeps its value.
Result<PortInfo> write_port_info(Engine& engine, const QueriedPort& port, const PortSettings& wanted);
Result<MlnxExtendedPortInfo> write_fdr10(Engine& engine, const QueriedPort& port, bool enabled);

}  // namespace ibx
