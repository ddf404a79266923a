#include <algorithm>

#include "applets/common/fabric_source.h"
#include "base/sorted.h"
#include "base/text.h"
#include "report/failures.h"
#include "report/listings/partition_report.h"
#include "trace/hosts.h"

namespace ibx::applets::partitions {
namespace {

std::vector<PortRef> ports_of(const trace::SelectedHost& host) {
  std::vector<PortRef> ports;
  for (const trace::RouteEnd& end : host) {
    if (end.port) ports.push_back(*end.port);
  }
  return ports;
}

class PartitionsCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[HOST HOST]", "Say whether these two can talk; each is a name, a LID or a GUID", hosts_, 0, 2);
    source_.declare(line);
    line.example("", "List each partition with its full and limited members");
    line.example("--via sim gpu01 gpu07", "Say whether two hosts can talk, and through which P_Key");
    line.example("--from tonight.ibx --json", "List the partitions that 'ibx snapshot' saved");
    line.notes("Exit status: 0 listed, or they can talk; 1 they cannot; 2 usage; 3 something could not be read.");
  }

  Result<Ending> run(Context& context) override {
    if (hosts_.size() == 1) return usage_error("give two hosts, or none");
    const NodeNameMap& names = source_.names(context);
    Parts parts{.partitions = true};
    if (!hosts_.empty()) parts.scope.partitions = [&](const Graph& graph) { return ports_asked_about(graph, names); };
    std::vector<Snapshot> fabrics = IBX_TRY(source_.take(context, parts));
    IBX_TRY(source_.require_nodes(context, fabrics));
    for (Snapshot& fabric : fabrics) {
      if (fabric.partitions) continue;
      fabric.partitions.emplace().failures.push_back({.kind = Failure::Kind::not_run,
                                                      .reason = "the file has no P_Key tables",
                                                      .step = Failure::Step::partitions});
    }
    source_.report_failures(context, fabrics);
    if (!hosts_.empty()) return report_reach(context, std::move(fabrics), names);
    print(context, fabrics, {}, names);
    return std::ranges::all_of(fabrics, &Snapshot::complete) ? RunOutcome::healthy : RunOutcome::incomplete;
  }

 private:
  [[nodiscard]] std::vector<PortRef> ports_asked_about(const Graph& graph, const NodeNameMap& names) const {
    std::vector<PortRef> ports;
    const trace::Selection selection = trace::select_hosts(graph, hosts_, names).value_or(trace::Selection());
    for (const trace::SelectedHost& host : selection.hosts) std::ranges::copy(ports_of(host), back_inserter(ports));
    sort_unique(ports);
    return ports;
  }

  // In each fabric that has both hosts.
  Result<Ending> report_reach(const Context& context, std::vector<Snapshot> fabrics, const NodeNameMap& names) {
    std::vector<Snapshot> with_both;
    std::vector<PartitionReach> reaches;
    Error miss;
    for (Snapshot& fabric : fabrics) {
      const trace::Selection found = IBX_TRY(trace::select_hosts(fabric.graph(), hosts_, names));
      if (!found.misses.empty()) {
        miss = found.misses.front().error;
        continue;
      }
      if (found.hosts.size() != 2) return usage_error("give two different hosts, and not a range");
      reaches.push_back(report_of(fabric, names).reach(ports_of(found.hosts[0]), ports_of(found.hosts[1])));
      with_both.push_back(std::move(fabric));
    }
    if (with_both.empty()) return Failed(miss);
    print(context, with_both, reaches, names);
    if (std::ranges::count(reaches, std::optional(true), &PartitionReach::can_talk) != 0) return RunOutcome::healthy;
    const bool is_known =
        std::ranges::all_of(reaches, [](const PartitionReach& one) { return one.can_talk().has_value(); });
    return is_known ? RunOutcome::findings : RunOutcome::incomplete;
  }

  static PartitionReport report_of(const Snapshot& fabric, const NodeNameMap& names) {
    return {fabric.graph(), fabric.partitions.value(), names};
  }

  // `reaches` has one for each fabric, or is empty.
  void print(const Context& context, std::span<const Snapshot> fabrics, std::span<const PartitionReach> reaches,
             const NodeNameMap& names) const {
    const auto as_text = [&](size_t i) {
      if (fabrics.size() > 1) context.out.print("{}:\n", without_controls(fabrics[i].via));
      if (reaches.empty()) return report_of(fabrics[i], names).write_text(context.out);
      report_of(fabrics[i], names).write_text(context.out, reaches[i]);
    };
    const auto as_json = [&](JsonWriter& json, size_t i) {
      const PartitionReport report = report_of(fabrics[i], names);
      report.write_json(json);
      if (!reaches.empty()) report.write_json(json, reaches[i]);
      write_json_failures(json, fabrics[i], names);
    };
    source_.print(context, fabrics, as_text, as_json);
  }

  std::vector<std::string> hosts_;
  FabricSource source_;
};

}  // namespace

extern const Applet applet{"partitions",
                           "",
                           "List the partitions, or say whether two hosts can talk",
                           judging_statuses,
                           make_command<PartitionsCommand>,
                           Links::none,
                           HelpGroup::tenants};

}  // namespace ibx::applets::partitions
