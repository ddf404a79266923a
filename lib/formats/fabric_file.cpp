#include "formats/fabric_file.h"

#include <algorithm>
#include <numeric>

#include "base/input.h"
#include "base/lines.h"
#include "formats/importers/db_csv.h"
#include "formats/importers/port_listing.h"
#include "formats/importers/text_format.h"
#include "formats/importers/topology_reader.h"
#include "formats/plan/reader.h"
#include "formats/plan/workbook.h"
#include "formats/snapshot/snapshot_file.h"
#include "formats/stock/cache.h"

namespace ibx {
namespace {

Failed refuse_plan(std::string_view file_name) {
  return fail("{}: this is a cabling plan, which says how a fabric should be; give it to check as --baseline",
              file_name);
}

Result<ImportedFabric> parse_dump(std::string_view bytes, std::string_view file_name) {
  if (looks_like_workbook(bytes)) return refuse_plan(file_name);
  if (looks_like_cache(bytes)) {
    Topology cached = IBX_TRY(decode_cache(bytes, file_name));
    return ImportedFabric{{.via = std::string(file_name), .topology = std::move(cached)}};
  }
  const std::optional<Source> source = IBX_TRY(recognize_text(bytes, file_name));
  if (source == Source::ibdiagnet) return parse_db_csv(bytes, file_name);
  if (source == Source::topology_text) {
    ParsedTopology parsed = IBX_TRY(parse_topology(bytes, file_name, Unstated::unknown));
    return ImportedFabric{
        {.via = std::string(file_name), .topology = {.graph = std::move(parsed.graph), .source = *source}},
        std::move(parsed.warnings)};
  }
  if (source) return parse_port_listing(bytes, file_name, *source);
  // UTF-16 and binary data have messages of their own.
  IBX_TRY(for_each_line(bytes, file_name, [](const Line&) { return Result<>(); }));
  if (parse_cabling_plan(bytes, file_name)) return refuse_plan(file_name);
  return fail(
      "{}: not a file that describes a fabric; expected a snapshot, ibdiagnet2.db_csv, or the output of "
      "ibnetdiscover or iblinkinfo{}",
      file_name, hint_at_unseen(bytes));
}

// Reverses the nodes, so that reports, which print from the last node to the first, keep the file's order. A graph with
// invented GUIDs is left alone, since those are derived from the order.
void keep_order_of_records(Graph& graph) {
  if (std::ranges::any_of(graph.nodes(), &Node::guid_unknown)) return;
  std::vector<NodeIndex> order(graph.size());
  std::iota(order.rbegin(), order.rend(), 0);
  graph.reorder(order);
}

}  // namespace

Result<FabricFile> parse_fabric_file(std::string_view bytes, std::string_view file_name, const Parts& wanted) {
  if (looks_like_snapshot(bytes)) return decode_snapshots(bytes, file_name, wanted);
  ImportedFabric dump = IBX_TRY(parse_dump(bytes, file_name));
  FabricFile file;
  file.fabrics.push_back(std::move(dump.snapshot));
  file.warnings = std::move(dump.warnings);
  return file;
}

Result<FabricFile> read_fabric_file(const std::string& path, const Parts& wanted) {
  const std::string bytes = IBX_TRY(read_input(path, max_topology_file_size));
  FabricFile file = IBX_TRY(parse_fabric_file(bytes, name_of_input(path), wanted));
  if (Topology& topology = file.fabrics.front().topology; topology.source == Source::topology_text) {
    keep_order_of_records(topology.graph);
  }
  return file;
}

Result<Baseline> parse_baseline(std::string_view bytes, std::string_view file_name, const PlanChoices& choices) {
  if (looks_like_workbook(bytes) ||
      (!looks_like_snapshot(bytes) && !looks_like_cache(bytes) && !IBX_TRY(recognize_text(bytes, file_name)))) {
    return parse_cabling_plan(bytes, file_name, choices);
  }
  Parts compared = Parts::all();
  compared.tables = {};
  FabricFile file = IBX_TRY(parse_fabric_file(bytes, file_name, compared));
  Baseline baseline;
  for (const Snapshot& fabric : file.fabrics) {
    const Topology& topology = fabric.topology;
    // A partial listing cannot be a baseline: everything that it lacks would be reported as new.
    if (topology.is_listing() && !topology.failures.empty()) {
      return fail("{}: not usable as a baseline: {}", file_name, topology.failures.front().reason);
    }
    baseline.is_listing |= topology.is_listing();
    baseline.add(fabric.graph());
  }
  baseline.snapshots = std::move(file.fabrics);
  baseline.warnings = std::move(file.warnings);
  return baseline;
}

Result<Baseline> read_baseline(const std::string& path, const PlanChoices& choices) {
  return parse_baseline(IBX_TRY(read_input(path, max_topology_file_size)), name_of_input(path), choices);
}

}  // namespace ibx
