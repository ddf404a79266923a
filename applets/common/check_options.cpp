#include "applets/common/check_options.h"

#include "applets/common/progress.h"
#include "base/text.h"
#include "check/partial_view.h"
#include "check/scope.h"
#include "formats/plan/fit.h"

namespace ibx::applets {

using ibx::check::Examination;

void CheckOptions::declare(CommandLine& line) {
  held_to_.declare(line);
  line.seconds("--interval", "Look twice, so far apart, for errors that rise, links that flap and congestion",
               interval_);

  only_.declare(line, "Report on");
  line.flag("--only-planned", "Report on only the cables and nodes that the baseline names", only_planned_);
  line.flag("--routes", "Also judge the forwarding tables, as 'ibx routes' does", routes_);
}

Result<> CheckOptions::prepare(const Context& context) {
  if (only_planned_ && baseline_paths().empty()) return usage_error("--only-planned needs --baseline");
  criteria_ = IBX_TRY(held_to_.load(context));
  return {};
}

Result<Inspection> CheckOptions::inspect(const Context& context) {
  Inspection inspection;
  Parts parts = criteria_.parts(interval_.has_value());
  if (interval_) {
    IBX_TRY(source_.require_live("--interval"));
    inspection.earlier = IBX_TRY(source_.take(
        context, {.counters = parts.counters, .hardware = {.error_rates = criteria_.hardware_limits.has_value()}}));
    wait_for_interval(context, *interval_);
  }
  if (routes_) parts.tables = TableParts::all();
  inspection.snapshots = IBX_TRY(source_.take(context, parts));
  if (const size_t left_out = IBX_TRY(judge(context, inspection)); left_out != 0) {
    context.report(fmt::format("left out {} about the rest of the fabric", count_of(left_out, "finding")));
  }
  return inspection;
}

Result<Inspection> CheckOptions::inspect_narrowly(const Context& context) {
  // A second look, routes and firmware are each compared over the whole fabric.
  if (!only_.is_given() || interval_ || routes_ || criteria_.hardware_limits) return inspect(context);
  std::optional<ConfirmedView> view = IBX_TRY(source_.locate_in_view(context, only_.question()));
  if (!view) return inspect(context);
  Parts parts = criteria_.parts();
  parts.scope.ports = [&](const Graph& graph) {
    return ports_to_read(graph, view->nodes.ports_and_peers(graph), criteria_);
  };
  Inspection part;
  part.snapshots.push_back(std::move(view->snapshot));
  IBX_TRY(source_.add(context, part.snapshots, parts));
  std::vector<Baseline> as_read = criteria_.baselines;  // judge() changes the plans, and a fallback needs the originals
  const bool will_do = judge(context, part) && !needs_whole_fabric(part.examinations.front()) &&
                       !has_unproven_restart(*part.examinations.front().evidence);
  if (will_do) return part;
  criteria_.baselines = std::move(as_read);
  return inspect(context);
}

Result<size_t> CheckOptions::judge(const Context& context, Inspection& inspection) {
  const Progress progress(context, "Judging the fabric");
  auto& [earlier, snapshots, routes, examinations, unlimited] = inspection;
  for (Baseline& baseline : criteria_.baselines) fit_plan(baseline, snapshots, criteria_.names);
  past_ = IBX_TRY(recall(context, source_, snapshots));
  routes.resize(snapshots.size());
  for (size_t i = 0; i < snapshots.size(); ++i) {
    if (routes_) routes[i] = routing::survey_all_routes(snapshots[i]);
    for (const std::string& note : routes[i].notes) context.report(snapshots[i].via + ": " + note);
    examinations.push_back(
        examine(snapshots[i], criteria_,
                past_.fabrics[i].added_to({interval_ ? &earlier[i] : nullptr, snapshots,
                                           source_.options_for_advice(snapshots[i]), routes_ ? &routes[i] : nullptr})));
    if (only_.is_given() || only_planned_) unlimited.push_back(examinations.back().findings);
  }
  add_unreached_fabrics(source_, past_, examinations.front().findings);
  return limit(examinations);
}

std::string CheckOptions::limit_text() const {
  const std::string only = only_.is_given() ? "--only " + join(only_.lists(), " ") : "";
  return std::string(trim(only + (only_planned_ ? " --only-planned" : "")));
}

Result<size_t> CheckOptions::limit(std::span<Examination> examinations) const {
  size_t left_out = 0;
  if (only_.is_given()) {
    const Result<size_t> removed = limit_to_names(examinations, only_.lists());
    if (!removed) return Failed(Error{"--only: " + removed.error().message, removed.error().is_usage});
    left_out += *removed;
  }
  for (Examination& examination : examinations) left_out += only_planned_ ? limit_to_baselines(examination) : 0;
  return left_out;
}

}  // namespace ibx::applets
