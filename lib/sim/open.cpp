#include "sim/open.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "formats/importers/topology_reader.h"
#include "model/naming/name_index.h"
#include "sim/attachment.h"
#include "sim/builder.h"
#include "sim/demo.h"
#include "sim/fat_tree.h"
#include "sim/performance_agent.h"
#include "sim/xdr.h"

namespace ibx::sim {
namespace {

struct Loaded {
  std::unique_ptr<Fabric> fabric;
  std::vector<std::string> ids;  // by node, where a file gives them
  std::vector<std::string> warnings;
};

enum class PodFaults : uint8_t { none, bad_cables, dead_leaf };

// Sixteen hosts with four rails. Each group of eight hosts has a leaf for each rail.
Graph pod_graph(PodFaults faults) {
  constexpr unsigned hosts = 16, group = 8, rails = 4, spines = 4, trunk_cables = 2;
  constexpr PortNumber switch_ports = 20, head_port = 17;
  constexpr LinkRate full{4, Speed::hdr}, narrow{2, Speed::hdr};
  const auto port = [](NodeIndex node, unsigned number) { return PortRef{node, static_cast<PortNumber>(number)}; };

  Builder builder;
  std::vector<NodeIndex> leaves;
  for (unsigned leaf = 0; leaf < hosts / group * rails; ++leaf) {
    leaves.push_back(builder.add_switch(fmt::format("leaf{}", leaf + 1), switch_ports));
  }
  for (unsigned spine = 0; spine < spines; ++spine) {
    const NodeIndex node = builder.add_switch(fmt::format("spine{}", spine + 1), switch_ports);
    for (unsigned cable = 0; cable < leaves.size() * trunk_cables; ++cable) {
      const unsigned uplink = group + 1 + spine * trunk_cables + cable % trunk_cables;
      builder.connect(port(leaves[cable / trunk_cables], uplink), port(node, cable + 1), full);
    }
  }
  builder.add_host("head01 mlx5_0", {leaves[0], head_port}, full);
  builder.add_host("head02 mlx5_0", {leaves[rails], head_port}, full);
  for (unsigned host = 0; host < hosts; ++host) {
    for (unsigned rail = 0; rail < rails; ++rail) {
      const std::string name = fmt::format("gpu{:02} mlx5_{}", host + 1, rail);
      const bool is_narrow = faults == PodFaults::bad_cables && name == "gpu07 mlx5_2";
      builder.add_host(name, port(leaves[host / group * rails + rail], host % group + 1), is_narrow ? narrow : full);
    }
  }
  return builder.take();
}

Loaded load_pod(EventLoop& loop, PodFaults faults) {
  auto pod = std::make_unique<Fabric>(loop, pod_graph(faults));
  pod->start_sm({pod->find("head02").value(), 1}, SmState::standby);
  if (faults == PodFaults::bad_cables) {
    pod->agent<PerformanceAgent>()->set({pod->find("leaf2").value(), 11}, Counter::symbol_errors, 4180);
  }
  if (faults == PodFaults::dead_leaf) {
    const NodeIndex leaf = pod->find("leaf6").value();
    for (PortNumber port = 1; port <= pod->graph().node(leaf).port_count(); ++port) pod->unlink({leaf, port});
  }
  return Loaded{std::move(pod)};
}

Result<Loaded> load_source(EventLoop& loop, std::string_view source) {
  constexpr std::string_view generator = "fattree:";
  if (source.empty()) return Loaded{demo_fabric(loop)};
  if (source == "xdr") return Loaded{std::make_unique<Fabric>(loop, xdr_graph())};
  if (source == "pod") return load_pod(loop, PodFaults::none);
  if (source == "pod:bad-cables") return load_pod(loop, PodFaults::bad_cables);
  if (source == "pod:dead-leaf") return load_pod(loop, PodFaults::dead_leaf);
  if (source.starts_with(generator)) {
    const auto radix = parse_number<unsigned>(source.substr(generator.size()), 10);
    if (!radix || *radix < 2 || *radix > max_fat_tree_radix || *radix % 2 != 0) {
      return usage_error("sim:{}: K in sim:fattree:K must be an even number from 2 to {}", source, max_fat_tree_radix);
    }
    return Loaded{std::make_unique<Fabric>(loop, fat_tree(*radix))};
  }
  ParsedTopology file = IBX_TRY(read_topology_file(std::string(source)));
  return Loaded{std::make_unique<Fabric>(loop, std::move(file.graph)), std::move(file.ids), std::move(file.warnings)};
}

std::optional<PortRef> end_port_with_guid(const Fabric& fabric, Guid guid) {
  for (NodeIndex index = 0; index < fabric.graph().size(); ++index) {
    const auto& ports = fabric.graph().node(index).ports;
    for (size_t number = 0; number < ports.size(); ++number) {
      if (ports[number].guid == guid && ports[number].peer) {
        return fabric.end_port({index, static_cast<PortNumber>(number)});
      }
    }
  }
  const auto node = fabric.graph().find(guid);
  return node ? std::optional(fabric.first_end_port(*node)) : std::nullopt;
}

std::optional<PortRef> end_port_named(const Loaded& loaded, std::string_view name) {
  const Fabric& fabric = *loaded.fabric;
  if (const auto id = std::find(loaded.ids.begin(), loaded.ids.end(), name); id != loaded.ids.end()) {
    return fabric.first_end_port(static_cast<NodeIndex>(id - loaded.ids.begin()));
  }
  if (const auto node = fabric.find(name)) return fabric.first_end_port(*node);
  const auto guid = parse_guid(name);
  return guid ? end_port_with_guid(fabric, *guid) : std::nullopt;
}

// A file may hold several subnets, or parts that only adapters join, and adapters forward nothing.
std::optional<std::string> unreachable_part(Graph graph, PortRef from) {
  graph.set_origin(from);
  std::vector<bool> reached(graph.size());
  walk_breadth_first(graph, [&reached](const Arrival& arrival) { reached[arrival.at.node] = true; });
  const auto leads_on = [&](PortRef end) {
    return end == from || (reached[end.node] && graph.node(end.node).is_switch());
  };
  const auto cables = static_cast<size_t>(
      std::ranges::count_if(graph.links(), [&](const Link& link) { return !leads_on(link.a) && !leads_on(link.b); }));
  const auto nodes = static_cast<size_t>(std::count(reached.begin(), reached.end(), false));
  if (nodes == 0 && cables == 0) return std::nullopt;

  const auto name_of = [&graph](NodeIndex index) { return printable_ascii(graph.node(index).description.text()); };
  const std::string cannot = fmt::format("of the file cannot be reached from \"{}\"", name_of(from.node));
  if (nodes == 0) return fmt::format("{} {}", count_of(cables, "cable"), cannot);
  const auto first = static_cast<NodeIndex>(std::find(reached.begin(), reached.end(), false) - reached.begin());
  return fmt::format("{} and {} {}; to see the part with \"{}\", add @{} to the file's name", count_of(nodes, "node"),
                     count_of(cables, "cable"), cannot, name_of(first), to_string(graph.node(first).guid()));
}

}  // namespace

Result<Opened> open(EventLoop& loop, std::string_view spec) {
  if (spec != "sim" && !spec.starts_with("sim:")) {
    return usage_error("'{}' is not sim, sim:pod, sim:xdr, sim:fattree:K or sim:FILE[@NODE]", spec);
  }
  if (spec == "sim:") return usage_error("sim: needs a topology file, pod, xdr or fattree:K after the colon");
  const std::string_view rest = spec.substr(std::min<size_t>(spec.size(), 4));
  // A file's name may have an @ of its own.
  const size_t at = path_exists(std::string(rest)) ? std::string_view::npos : rest.rfind('@');
  Loaded loaded = IBX_TRY(load_source(loop, rest.substr(0, at)));

  std::optional<PortRef> port = loaded.fabric->graph().origin();
  if (at != std::string_view::npos) port = end_port_named(loaded, rest.substr(at + 1));
  if (!port) {
    return fail("{}: {}", spec, NameIndex(loaded.fabric->graph(), {}).miss(rest.substr(at + 1)).value().message);
  }
  if (const auto part = loaded.ids.empty() ? std::nullopt : unreachable_part(loaded.fabric->graph(), *port)) {
    loaded.warnings.push_back(fmt::format("{}: {}", rest.substr(0, at), *part));
  }
  return Opened{std::make_unique<Attachment>(std::move(loaded.fabric), *port, "sim0"), std::move(loaded.warnings),
                !loaded.ids.empty()};
}

}  // namespace ibx::sim
