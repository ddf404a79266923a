#pragma once

#include <cstdlib>

#include "formats/picture/dot_writer.h"
#include "formats/slurm/slurm_writer.h"
#include "formats/stock/cache.h"
#include "formats/stock/stock_walk.h"
#include "formats/stock/topology_diff.h"
#include "formats/stock/topology_writer.h"
#include "report/listings/graph_json.h"

// Whatever a reader accepts, every writer must be able to print.
inline void write_in_every_format(const ibx::Graph& graph) {
  using namespace ibx;
  for (const Link& link : graph.links()) {
    if (graph.port(link.b).peer != link.a) std::abort();
  }
  Output out;
  const NodeNameMap names;
  const Graph* const fabrics[] = {&graph};
  write_topology_file(out, graph, names, {{.full = true, .grouped = true}});
  write_ports_report(out, graph, names);
  write_stock_walk(out, graph, true);
  write_diff(out, graph, graph, names, {.lids = true, .descriptions = true});
  write_dot(out, sketch_of(graph, names), "fuzz");
  write_slurm_topology(out, fabrics, place_slurm_hosts(fabrics, names, {}).value(), names);
  static_cast<void>(encode_cache(graph, 0));
  JsonWriter json(out);
  const auto object = json.object();
  write_json_graph(json, Topology{.graph = graph}, names);
}
