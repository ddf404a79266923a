#include "applets/common/commands/dump_tables.h"

#include <algorithm>

#include "applets/common/commands/table_dump_options.h"
#include "model/naming/names.h"

namespace ibx::applets {
namespace {

// By node: the route by which the stock tool's walk first reaches it.
std::vector<std::optional<Route>> stock_routes(const Topology& topology) {
  std::vector<std::optional<Route>> routes(topology.graph.size());
  walk_breadth_first(
      topology.graph,
      [&](const Arrival& arrival) {
        if (arrival.first) routes[arrival.at.node] = arrival.route;
      },
      topology.asked_for_fdr10);
  return routes;
}

void write_all_tables(Output& out, const Topology& topology, const Tables& tables, const NodeNameMap& names,
                      const TableDumpOptions& options) {
  DestinationLabels labels(": (node info not available fabric scan)");
  if (!options.multicast && !options.brief) labels.add_all(topology.graph, names);
  const auto routes = stock_routes(topology);
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile libstdc++'s views::reverse
  for (auto own = tables.switches.rbegin(); own != tables.switches.rend(); ++own) {
    if (options.multicast ? !own->multicast.mlid_count : !own->unicast.top()) continue;
    const Node& node = topology.graph.node(own->node);
    const std::optional<Route>& route = routes[own->node];
    DumpedSwitch dumped{
        route ? "DR path slid 0; dlid 0; " + to_string(*route) : fmt::format("Lid {}", raw(node.lid(0))),
        name_of(node, names), node.info, node.switch_info};
    dumped.switch_info.set(SwitchInfo::linear_top, own->unicast.top().value_or(Lid{}));
    write_table_dump(out, dumped, *own, labels, options);
  }
}

}  // namespace

void DumpTables::declare(CommandLine& line) {
  line.operands("[FIRST [LAST]]", "The range of LIDs to print", words_, 0, 2);
  declare_table_dump_options(line, options_);
  source_.declare(line, {.json = false});
  line.explain("--verbose", verbose_table_help);
  line.example("", "Every switch's table, with the name of each destination");
  line.example("-n --from monday.ibx", "The tables of a snapshot, without names");
}

Result<Ending> DumpTables::run(Context& context) {
  IBX_TRY(take_lid_range(words_, options_));
  options_.verbose = source_.ports().verbosity() > 0;
  const Snapshot snapshot = IBX_TRY(take_snapshot(context));
  if (!snapshot.tables) return fail("the file has no forwarding tables; 'ibx snapshot' saves them");
  write_all_tables(context.out, snapshot.topology, *snapshot.tables, source_.names(context), options_);
  source_.report_failures(context, {&snapshot, 1});
  const std::vector<Failure>& failures = snapshot.tables->failures;
  const bool read_nothing =
      snapshot.graph().size() == 0 || (!failures.empty() && failures[0].kind == Failure::Kind::not_run);
  return read_nothing ? RunOutcome::failed : RunOutcome::healthy;
}

Result<Ending> DumpTables::run_as_script(Context& context, bool multicast) {
  options_.multicast |= multicast;
  Result<Ending> status = DumpTables::run(context);
  if (!status && status.error().is_usage) return status;
  if (!status) context.report(status.error().message);
  context.out.print("\n*** WARNING ***: this command has been replaced by dump_fts{}\n\n\n", multicast ? " -M" : "");
  return RunOutcome::healthy;
}

Result<Snapshot> DumpTables::take_snapshot(const Context& context) {
  constexpr std::string_view because = "print tables, whose text cannot tell fabrics apart";
  std::vector<std::string> vias;
  if (source_.is_live()) {
    for (const Connection& connection : IBX_TRY(source_.connections(context))) vias.push_back(connection.via);
  }
  if (vias.size() > 1) IBX_TRY(check_one_fabric(vias, because));
  TableParts wanted{!options_.multicast, options_.multicast};
  if (options_.multicast && options_.all) {
    const auto largest = SwitchInfo().set(SwitchInfo::multicast_capacity, MulticastForwardingBlock::most_mlids);
    const unsigned first = MulticastForwardingBlock::first_mlid;
    wanted.least_mlids = std::max(range_to_dump(largest, options_).last + 1, first) - first;
  }
  std::vector<Snapshot> snapshots = IBX_TRY(source_.take(context, {.tables = wanted}));
  if (snapshots.size() != 1) return fail("the file has {} fabrics, and one is needed to {}", snapshots.size(), because);
  return std::move(snapshots[0]);
}

}  // namespace ibx::applets
