#include <algorithm>

#include "applets/common/criteria_options.h"
#include "applets/common/scan_options.h"
#include "base/text.h"
#include "check/thresholds.h"
#include "collect/counter_reset.h"
#include "formats/stock/cache.h"
#include "report/failures.h"
#include "report/listings/error_report.h"

namespace ibx::applets::ibqueryerrors {
namespace {

class Ibqueryerrors final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.option("-s,--suppress", "COUNTERS", "Leave out these counters, such as PortXmitWait,VL15Dropped",
                [this](std::string_view list) {
                  for (const std::string_view name : split(list, ',')) suppress(trim(name));
                  return Result<>();
                });
    line.flag("-c,--suppress-common", "Leave out PortRcvSwitchRelayErrors",
              [this] { options_.suppressed.push_back(Counter::rcv_switch_relay_errors); });
    scan_.declare(line, "-G,-S,--port-guid", source_);
    line.flag("--switch", "Report on switches", [this] { options_.types.insert(NodeType::switch_node); });
    line.flag("--ca", "Report on adapters", [this] { options_.types.insert(NodeType::adapter); });
    line.flag("--router", "Report on routers", [this] { options_.types.insert(NodeType::router); });
    line.flag("-r,--report-port", "Add each port's link", options_.with_links);
    line.flag("--data", "Add the traffic of ports that have errors", options_.with_traffic);
    line.flag("--details", "Add the causes of discards and of receive errors", options_.with_details);
    line.flag("--counters", "Print the traffic of every port, and check no errors", options_.traffic_only);
    line.stock_file_name("--threshold-file", threshold_file_help(), thresholds_);
    line.flag("-k,--clear-errors", "Clear the error counters once they are printed", clears_errors_);
    line.flag("-K,--clear-counts", "Clear the traffic counters once they are printed", clears_traffic_);
    line.ignored_flag("--skip-sl");
    line.ignored_flag("-R,--GNDN");
    source_.declare(line);
    line.example("", "List the ports that have counted errors");
    line.example("--via sim -r -s PortXmitWait", "The same on the demonstration fabric, with each port's link");
    line.example("-k", "List them, then start counting afresh");
    line.notes("Exit status: 0, or 1 if a port is over a threshold; 255 if nothing could be read or a reset failed.");
  }

  Result<Ending> run(Context& context) override {
    if (clears()) IBX_TRY(source_.require_live("clearing counters"));
    if (!scan_.cache().empty()) IBX_TRY(source_.require_live("--load-cache"));
    for (const std::string& name : unknown_names_) context.report(fmt::format("-s: there is no counter '{}'", name));
    options_.thresholds = IBX_TRY(load_thresholds(context, thresholds_)).given();
    const NodeNameMap& names = source_.names(context);
    const std::vector<Snapshot> fabrics = IBX_TRY(read(context));

    std::vector<ErrorReport> reports;
    reports.reserve(fabrics.size());
    for (const Snapshot& fabric : fabrics) reports.emplace_back(fabric, options_, names);
    source_.print(
        context, fabrics, [&](size_t i) { reports[i].write_text(context.out); },
        [&](JsonWriter& json, size_t i) { reports[i].write_json(json); });
    source_.report_failures(context, fabrics);
    // Counts that could not be printed must not be cleared.
    IBX_TRY(context.out.flush());
    if (clears()) IBX_TRY(clear(context, fabrics));
    return std::ranges::any_of(reports, &ErrorReport::bad_ports) ? RunOutcome::findings : RunOutcome::healthy;
  }

 private:
  void suppress(std::string_view name) {
    const std::optional<Counter> counter = parse_counter(name);
    if (counter) options_.suppressed.push_back(*counter);
    if (!counter && !name.empty()) unknown_names_.emplace_back(name);
  }

  [[nodiscard]] bool clears() const { return clears_errors_ || clears_traffic_; }

  Result<std::vector<Snapshot>> topologies(const Context& context) {
    // Before a change, only a discovery can show that a name means no other node.
    const Question question = clears() ? Question() : scan_.question();
    if (scan_.cache().empty()) return source_.locate(context, question, {options_.counters()});
    std::vector<std::string> vias;
    for (const Connection& connection : IBX_TRY(source_.connections(context))) vias.push_back(connection.via);
    IBX_TRY(check_one_fabric(vias, "use a cache"));
    Topology cached = IBX_TRY(read_cache_file(scan_.cache()));
    return std::vector<Snapshot>{{.via = vias.front(), .topology = std::move(cached)}};
  }

  Result<std::vector<Snapshot>> read(const Context& context) {
    std::vector<Snapshot> fabrics = IBX_TRY(topologies(context));
    IBX_TRY(source_.require_nodes(context, fabrics));
    if (scan_.chooses_node()) {
      const auto found = IBX_TRY(scan_.find(context, fabrics, source_.names(context)));
      if (found && found->ports.size() > 1 && clears()) {
        return fail("nothing was changed: the name is ambiguous, since that host has {} adapters", found->ports.size());
      }
      if (found) options_.nodes = found->choice;
    }
    const ReadScope scope{[this](const Graph& graph) { return options_.ports(graph); }};
    IBX_TRY(source_.add(context, fabrics, {.counters = options_.counters(), .scope = scope}));
    for (Snapshot& fabric : fabrics) {
      fabric.note_absent_counters();
      const Failure* why = fabric.counters->not_run();
      if (why != nullptr && !options_.ports(fabric.graph()).empty()) return fail("{}: {}", fabric.via, why->reason);
      if (why != nullptr) fabric.counters->failures.clear();
    }
    return fabrics;
  }

  Result<> clear(const Context& context, std::span<const Snapshot> fabrics) {
    CounterSet counters = clears_traffic_ ? traffic_counters : CounterSet();
    if (clears_errors_) counters = counters | reported_errors | (options_.counters() - standard_counters);
    size_t failed = 0;
    for (const Snapshot& fabric : fabrics) {
      for (const Failure& failure : reset_counters(source_.engine_of(fabric), fabric, counters)) {
        const LinkEnd end = LinkEnd::at(fabric.graph(), failure.at(), source_.names(context));
        context.report(fmt::format("cannot clear the counters of {}: {}", to_string(end), failure.reason));
        ++failed;
      }
    }
    return failed == 0 ? Result<>() : fail("the counters of {} were not cleared", count_of(failed, "node"));
  }

  FabricSource source_;
  ScanOptions scan_;
  ErrorReportOptions options_;
  std::vector<std::string> unknown_names_;
  std::string thresholds_;
  bool clears_errors_ = false, clears_traffic_ = false;
};

}  // namespace

extern const Applet applet{"ibqueryerrors",
                           "",
                           "List the ports whose error counters are over their thresholds",
                           stock_statuses,
                           make_command<Ibqueryerrors>,
                           Links::optional};

}  // namespace ibx::applets::ibqueryerrors
