#include "model/hardware.h"

#include <algorithm>

namespace ibx {

const NodeHardware* Hardware::find(NodeIndex node) const {
  const auto found = std::ranges::lower_bound(nodes, node, {}, &NodeHardware::node);
  return found != nodes.end() && found->node == node ? &*found : nullptr;
}

const PortHardware* Hardware::find(PortRef port) const {
  const auto found = std::ranges::lower_bound(ports, port, {}, &PortHardware::port);
  return found != ports.end() && found->port == port ? &*found : nullptr;
}

void Hardware::keep_only(const HardwareParts& wanted) {
  parts = {parts.error_rates && wanted.error_rates, parts.modules && wanted.modules, parts.sensors && wanted.sensors};
  if (!parts.of_ports()) ports.clear();
  for (PortHardware& port : ports) {
    if (!parts.error_rates) port.errors.reset();
    if (!parts.error_rates) port.operation.reset();
    if (!parts.modules) port = {port.port, port.errors, port.operation};
  }
  if (parts.sensors) return;
  for (NodeHardware& node : nodes) node.sensors = {};
}

}  // namespace ibx
