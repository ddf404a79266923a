#include "formats/snapshot/snapshot_part.h"

// Each register is stored as it came, after its length, so that a layout may grow.
namespace ibx::snapshot_format {
namespace {

template <typename Register>
void put_register(PartWriter& out, const std::optional<Register>& held) {
  out.put<uint8_t>(held ? Register::size : 0);
  if (held) out.put_bytes(held->bytes);
}

template <typename Register>
void get_register(PartReader& in, std::optional<Register>& held) {
  if (const auto size = in.get<uint8_t>(); size != 0) held = in.get_attribute<Register>(size);
}

void put_node_hardware(PartWriter& out, const NodeHardware& node) {
  out.put(node.node);
  out.put_text(node.unsupported);
  put_register(out, node.info);
  put_register(out, node.sensors.system);
  put_register(out, node.sensors.temperature);
  put_register(out, node.sensors.fan_alarms);
  put_register(out, node.sensors.supplies);
  out.put_count(node.sensors.fans.size());
  for (const nvidia::FanSpeed& fan : node.sensors.fans) out.put_bytes(fan.bytes);
}

NodeHardware get_node_hardware(PartReader& in, const Graph& graph) {
  NodeHardware node{.node = in.get<NodeIndex>(), .unsupported = in.get_text()};
  in.require_port(graph, {node.node, 0});
  get_register(in, node.info);
  get_register(in, node.sensors.system);
  get_register(in, node.sensors.temperature);
  get_register(in, node.sensors.fan_alarms);
  get_register(in, node.sensors.supplies);
  node.sensors.fans.resize(in.get_count(sizeof(nvidia::FanSpeed)));
  for (nvidia::FanSpeed& fan : node.sensors.fans) fan = in.get_attribute<nvidia::FanSpeed>();
  return node;
}

void put_hardware(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.hardware) return;
  const Hardware& hardware = *snapshot.hardware;
  for (const bool asked : {hardware.parts.error_rates, hardware.parts.modules, hardware.parts.sensors}) out.put(asked);
  out.put_time(hardware.time);
  out.put_count(hardware.nodes.size());
  for (const NodeHardware& node : hardware.nodes) put_node_hardware(out, node);
  out.put_count(hardware.ports.size());
  for (const PortHardware& port : hardware.ports) {
    out.put_port(port.port);
    out.put(port.power_in_microwatts);
    put_register(out, port.errors);
    put_register(out, port.last_down);
    put_register(out, port.module);
  }
  out.put_failures(hardware.failures);
  for (const PortHardware& port : hardware.ports) {
    put_register(out, port.lanes);
    put_register(out, port.operation);
  }
}

void get_hardware(PartReader& in, Snapshot& snapshot) {
  const Graph& graph = snapshot.graph();
  Hardware& hardware = snapshot.hardware.emplace();
  hardware.parts = {in.get_flag(), in.get_flag(), in.get_flag()};
  hardware.time = in.get_time();
  for (size_t count = in.get_count(sizeof(NodeHardware)); count > 0 && in.ok(); --count) {
    NodeHardware node = get_node_hardware(in, graph);
    in.require(hardware.nodes.empty() || hardware.nodes.back().node < node.node, "the nodes are out of order");
    hardware.nodes.push_back(std::move(node));
  }
  for (size_t count = in.get_count(sizeof(PortHardware)); count > 0 && in.ok(); --count) {
    PortHardware port{.port = in.get_port(graph), .power_in_microwatts = in.get_flag()};
    get_register(in, port.errors);
    get_register(in, port.last_down);
    get_register(in, port.module);
    in.require(hardware.ports.empty() || hardware.ports.back().port < port.port, "the ports are out of order");
    hardware.ports.push_back(port);
  }
  hardware.failures = in.get_failures(graph, Failure::Step::hardware);
  if (in.left() == 0) return;  // format 1.0 ends here
  for (PortHardware& port : hardware.ports) {
    get_register(in, port.lanes);
    get_register(in, port.operation);
  }
}

}  // namespace

// Always read from a file. Parts::all() cannot be the test: it leaves hardware out, so that a live fabric is not
// queried for it by default.
const StoredPart hardware_part{"hardware", [](const Parts&) { return true; }, put_hardware, get_hardware};

}  // namespace ibx::snapshot_format
