#include "applets/common/progress.h"
#include "applets/common/verdict_options.h"
#include "check/verdict_output.h"
#include "report/listings/route_output.h"

namespace ibx::applets::routes {
namespace {

using ibx::check::Verdict;

class RoutesCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    reporting_.declare(line);
    source_.declare(line);
    line.example("", "Judge the routes of the fabric on the first active port");
    line.example("--via sim:fattree:8", "See evenly balanced routes in an embedded fabric");
    line.example("--from tonight.ibx --json", "Judge the tables that 'ibx snapshot' saved");
    line.notes("Exit status: 0 healthy, 1 findings, 2 usage, 3 no findings but something could not be checked.");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(reporting_.prepare(source_));
    const ibx::check::Criteria criteria{.names = source_.names(context)};
    const NodeNameMap& names = criteria.names;
    const std::vector<Snapshot> snapshots =
        IBX_TRY(source_.take(context, {.partitions = true, .tables = TableParts::all()}));
    std::vector<routing::RouteReport> reports;
    reports.reserve(snapshots.size());
    std::vector<ibx::check::Examination> examinations;
    for (const Snapshot& snapshot : snapshots) {
      const Progress progress(context, "Following every route");
      const routing::RouteReport& report = reports.emplace_back(routing::survey_all_routes(snapshot));
      examinations.push_back(examine(snapshot, criteria,
                                     {.port_options = source_.options_for_advice(snapshot), .routes = &report},
                                     ibx::check::route_rules));
    }
    const auto as_text = [&](Output& out, size_t i, const Verdict& verdict) {
      write_figures(out, reports[i], snapshots[i], names);
      if (verdict.findings.empty() && verdict.unchecked.empty()) out.write("\n");
      write_findings(out, snapshots[i].via, verdict);
    };
    const auto as_json = [&](JsonWriter& json, size_t i, const Verdict& verdict) {
      write_figures(json, reports[i], snapshots[i].graph(), names);
      write_json(json, verdict);
    };
    return reporting_.report(context, source_, snapshots, std::move(examinations), {as_text, as_json});
  }

 private:
  VerdictOptions reporting_;
  FabricSource source_;
};

}  // namespace

extern const Applet applet{"routes",
                           "",
                           "Find dead ends, credit loops and imbalance in the forwarding tables",
                           judging_statuses,
                           make_command<RoutesCommand>,
                           Links::none,
                           HelpGroup::faults};

}  // namespace ibx::applets::routes
