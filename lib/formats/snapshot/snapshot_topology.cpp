#include "formats/snapshot/snapshot_part.h"

namespace ibx::snapshot_format {
namespace {

void put_node(PartWriter& out, const Node& node) {
  out.put_bytes(node.info.bytes);
  out.put_bytes(node.description.bytes);
  out.put(node.description_unread);
  out.put(node.guid_unknown);
  out.put_bytes(node.switch_info.bytes);
  out.put_route(node.route);
  for (const Port& port : node.ports) {
    out.put(port.guid);
    if (out.put_presence(port.info)) out.put_bytes(PortInfo(*port.info).set(PortInfo::m_key, 0).bytes);
    out.put(port.fdr10);
    out.put(port.fdr10_supported);
    out.put(port.fdr10_unread);
    out.put(port.lid_unknown);
  }
}

void get_node(PartReader& in, Graph& graph) {
  const auto info = in.get_attribute<NodeInfo>();
  const NodeType type = info.get(NodeInfo::type);
  const PortNumber port_count = info.get(NodeInfo::port_count);
  in.require(type >= NodeType::adapter && type <= NodeType::router, "a node is of no known type");
  in.require(graph.has_room_for(port_count), "the nodes or ports pass their limit");
  if (!in.ok() || !in.afford((port_count + 1U) * sizeof(Port))) return;
  Node& node = graph.node(graph.add(info));
  node.description = in.get_attribute<NodeDescription>();
  node.description_unread = in.get_flag();
  node.guid_unknown = in.get_flag();
  node.switch_info = in.get_attribute<SwitchInfo>();
  node.route = in.get_route();
  for (Port& port : node.ports) {
    port.guid = in.get<Guid>();
    if (in.get_flag()) port.info = in.get_attribute<PortInfo>().set(PortInfo::m_key, 0);
    port.fdr10 = in.get_flag();
    port.fdr10_supported = in.get_flag();
    port.fdr10_unread = in.get_flag();
    port.lid_unknown = in.get_flag();
  }
}

void get_cable(PartReader& in, Graph& graph) {
  const PortRef a = in.get_port(graph);
  const PortRef b = in.get_port(graph);
  if (in.ok() && in.require(a != b && a.port != 0 && b.port != 0 && !graph.port(a).peer && !graph.port(b).peer,
                            "a cable ends at a port that cannot take it")) {
    graph.connect(a, b);
  }
}

void put_topology(PartWriter& out, const Snapshot& snapshot) {
  const Topology& topology = snapshot.topology;
  const Graph& graph = topology.graph;
  // For a converted file, `via` is the file's name. It is not stored, since suggested commands would use it as a port.
  out.put_text(topology.is_dump() ? "" : snapshot.via);
  if (out.put_presence(snapshot.time)) out.put_time(*snapshot.time);
  out.put_name(to_string(topology.source));
  out.put(topology.asked_for_fdr10);
  out.put(topology.mads_sent);
  out.put(static_cast<uint32_t>(topology.max_hops));
  out.put_duration(topology.elapsed);
  out.put_count(graph.size());
  for (const Node& node : graph.nodes()) put_node(out, node);
  if (graph.size() != 0) {
    out.put_port(graph.origin());
    out.put(graph.knows_origin());
  }
  const std::vector<Link> links = graph.links();
  out.put_count(links.size());
  for (const Link& link : links) {
    out.put_port(link.a);
    out.put_port(link.b);
  }
  out.put_failures(topology.failures);
}

void get_topology(PartReader& in, Snapshot& snapshot) {
  Topology& topology = snapshot.topology;
  Graph& graph = topology.graph;
  snapshot.via = in.get_text();
  if (in.get_flag()) snapshot.time = in.get_time();
  const auto source = enumerator_named<Source>(in.get_name(), [](Source each) { return to_string(each); });
  if (!source) in.note_unknown("where the topology came from");
  // An unknown source is treated as a link list, the source that is assumed to know least.
  topology.source = source.value_or(Source::link_list);
  topology.asked_for_fdr10 = in.get_flag();
  topology.mads_sent = in.get<uint64_t>();
  topology.max_hops = in.get<uint32_t>();
  topology.elapsed = in.get_duration();
  for (size_t count = in.get_count(sizeof(Node)); count > 0 && in.ok(); --count) get_node(in, graph);
  if (graph.size() != 0) {
    graph.set_origin(in.get_port(graph));
    if (!in.get_flag()) graph.guess_origin(graph.origin());
  }
  for (size_t count = in.get_count(0); count > 0 && in.ok(); --count) get_cable(in, graph);
  topology.failures = in.get_failures(graph, Failure::Step::discovery);
}

}  // namespace

const StoredPart topology_part{"topology", [](const Parts&) { return true; }, put_topology, get_topology};

}  // namespace ibx::snapshot_format
