#include "applets/discover/report.h"

#include <algorithm>

#include "base/text.h"
#include "formats/picture/dot_writer.h"
#include "formats/plan/writer.h"
#include "formats/slurm/slurm_writer.h"
#include "formats/stock/stock_walk.h"
#include "formats/stock/topology_writer.h"
#include "report/failures.h"
#include "report/listings/graph_json.h"

namespace ibx::applets::discover {
namespace {

void write_text(Output& out, const DiscoveryReport& report, const Snapshot& fabric) {
  const Options& options = report.options;
  const Graph& graph = fabric.graph();
  if (report.fabrics.size() > 1) out.print("# Fabric via {}\n", without_controls(fabric.via));
  if (options.ports_report) {
    write_ports_report(out, graph, report.names);
  } else if (!options.listed_types.empty()) {
    for (const NodeType type : options.listed_types) write_node_list(out, graph, report.names, type);
  } else if (report.earlier) {
    write_diff(out, *report.earlier, graph, report.names, options.diff_checks, {.full = options.style.full});
  } else {
    TopologyFileOptions file{options.style, std::time(nullptr)};
    if (options.show_cost) file.cost = {stock_max_hops(fabric.topology), fabric.topology.mads_sent};
    write_topology_file(out, graph, report.names, file);
    // Some readers take a record only once a blank line has ended it.
    if (&fabric != &report.fabrics.back()) out.write("\n");
  }
}

void write_json(Output& out, const DiscoveryReport& report) {
  FabricsDocument document(out);
  for (const Snapshot& fabric : report.fabrics) {
    JsonWriter& json = document.fabric(fabric.via);
    json.member("source", to_string(fabric.topology.source));
    write_json_graph(json, fabric.topology, report.names);
    write_json_failures(json, fabric, report.names);
  }
}

Result<> write_pictures(const Context& context, Output& out, const DiscoveryReport& report) {
  const OnlyOption& only = report.options.only;
  if (only.is_given()) {
    NameIndex everyone;
    for (const Snapshot& fabric : report.fabrics) everyone.add(fabric.graph(), report.names);
    if (const auto chosen = only.select(context, everyone); !chosen) {
      const bool may_be_file = only.lists().size() > 1 && only.lists().back().ends_with(".dot");
      return fail("{}{}", chosen.error().message, may_be_file ? "; a FILE to write goes before --only" : "");
    }
  }
  for (const Snapshot& fabric : report.fabrics) {
    const Graph& graph = fabric.graph();
    const Sketch sketch =
        only.is_given() ? sketch_of(graph, report.names, NameIndex(graph, report.names).select_present(only.lists()))
                        : sketch_of(graph, report.names);
    if (!sketch.boxes.empty()) write_dot(out, sketch, fabric.via);
    if (is_too_large_to_read(sketch)) {
      context.report(
          fmt::format("the picture of {} has {} lines, too many to follow; 'ibx report FILE.html' draws grids",
                      fabric.via, sketch.bundles.size()));
    }
  }
  return {};
}

Result<std::vector<std::string>> write_slurm(const Context& context, Output& out, const DiscoveryReport& report) {
  std::vector<const Graph*> graphs;
  for (const Snapshot& fabric : report.fabrics) {
    if (fabric.graph().size() != 0) graphs.push_back(&fabric.graph());
  }
  const SlurmHosts hosts = IBX_TRY(place_slurm_hosts(graphs, report.names, report.options.adapters));
  write_slurm_topology(out, graphs, hosts, report.names);
  for (const std::string& note : hosts.notes) context.report(note);
  return hosts.warnings;
}

std::string prefix_for(const DiscoveryReport& report, const Snapshot& fabric) {
  return report.fabrics.size() > 1 ? fabric.via + ": " : "";
}

}  // namespace

size_t stock_max_hops(const Topology& topology) {
  if (topology.source == Source::cache) return topology.max_hops;
  return replay_stock_walk(topology.graph, topology.asked_for_fdr10, [](const StockArrival&) {});
}

void DiscoveryReport::write_walks(Output& out) const {
  for (const Snapshot& fabric : fabrics) {
    if (fabric.topology.has_routes()) write_stock_walk(out, fabric.graph(), fabric.topology.asked_for_fdr10);
  }
}

Result<std::vector<std::string>> DiscoveryReport::write(const Context& context, Output& out) const {
  if (options.format == Format::slurm) return write_slurm(context, out, *this);
  if (options.format == Format::json) write_json(out, *this);
  if (options.format == Format::csv) write_cabling_plan(out, fabrics, names);
  if (options.format == Format::dot) IBX_TRY(write_pictures(context, out, *this));
  for (const Snapshot& fabric : fabrics) {
    if (options.format == Format::text && fabric.graph().size() != 0) write_text(out, *this, fabric);
  }
  return std::vector<std::string>();
}

void DiscoveryReport::explain_cost(const Context& context) const {
  for (const Snapshot& fabric : fabrics) {
    const Topology& found = fabric.topology;
    if (!found.has_routes()) continue;
    for (const Node& node : found.graph.nodes()) {
      context.err.print("{}{} {} \"{}\" route {}\n", without_controls(prefix_for(*this, fabric)),
                        words_for(node.type()).list, to_string(node.guid()), name_of(node, names),
                        to_string(node.route));
    }
    context.report(fmt::format("{}: {} and {}; {} used, {} reached, {:.2f} s", fabric.via,
                               count_of(found.graph.size(), "node"), count_of(found.graph.links().size(), "link"),
                               count_of(found.mads_sent, "MAD"), count_of(found.max_hops, "hop"),
                               std::chrono::duration<double>(found.elapsed).count()));
  }
}

}  // namespace ibx::applets::discover
