#include <algorithm>

#include "applets/common/criteria_options.h"
#include "applets/common/progress.h"
#include "applets/common/state_use.h"
#include "applets/common/verdict_options.h"
#include "formats/plan/fit.h"
#include "routing/jams.h"
#include "trace/live_reader.h"
#include "trace_report/output.h"

namespace ibx::applets::trace {
namespace {

using ibx::trace::LiveReader;
using ibx::trace::Selection;
using ibx::trace::TraceReport;

// The work on one fabric.
struct TracedFabric {
  Snapshot snapshot;
  std::optional<LiveReader> reader;  // none for a file
  Selection selection;
  ibx::trace::Survey survey;
  std::optional<Snapshot> earlier;  // an interval before
  ibx::history::Recollection past;
  std::optional<TraceReport> report;  // on what has been read so far
};
using TracedFabrics = std::vector<std::unique_ptr<TracedFabric>>;

// A word may miss in one fabric, as long as another has it. One that misses in all is a mistake, unless a fault could
// be hiding that host.
Result<> check_misses(std::span<const TraceReport> reports) {
  if (std::ranges::any_of(reports, &TraceReport::may_hide_hosts)) return {};
  for (const Selection::Miss& miss : reports.front().selection().misses) {
    const auto misses_too = [&](const TraceReport& report) {
      return std::ranges::count(report.selection().misses, miss.word, &Selection::Miss::word) != 0;
    };
    if (std::ranges::all_of(reports, misses_too)) return Failed(miss.error);
  }
  if (std::ranges::any_of(reports, [](const TraceReport& report) { return report.selection().hosts.size() > 1; }))
    return {};
  return fail("no fabric has two of these hosts");
}

bool is_jammed(const std::unique_ptr<TracedFabric>& fabric) {
  const auto &before = fabric->earlier.value().counters, &after = fabric->snapshot.counters;
  return before && after && !routing::find_jams(fabric->snapshot.graph(), deltas_between(*before, *after)).empty();
}

Result<> check_selections(const TracedFabrics& traced) {
  for (const auto& fabric : traced) IBX_TRY(check_route_count(fabric->selection.hosts));
  const auto has_two = [](const auto& fabric) {
    const Selection& chosen = fabric->selection;
    return chosen.hosts.size() + chosen.misses.size() + chosen.gaps.size() > 1;
  };
  if (std::ranges::none_of(traced, has_two)) return usage_error("give at least two different hosts or ports");
  return {};
}

class TraceCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("HOST HOST...",
                  "Each is a host or node name, a range such as gpu[01-16], a LID, GUID, GID or directed route", words_,
                  1, std::numeric_limits<size_t>::max());
    held_to_.declare(line);
    line.seconds("--interval", "Read the counters twice, so far apart, for load, congestion and errors that rise",
                 interval_);
    line.explain("--cables", "Also show each hop's error rates and modules, with NVIDIA's vendor class");
    reporting_.declare(line);
    reporting_.declare_hosts(line);

    source_.declare(line);
    line.example("gpu01 gpu02", "The way there and back on each rail, with the worst hop marked");
    line.example("--via sim --interval 1 gpu01 gpu05", "With load, in the embedded demonstration fabric");
    line.example("'gpu[01-16]'", "The links in trouble among all that a job may cross");
    line.example("--from monday.ibx 4 16", "Between two LIDs, as the fabric was");
    line.notes(
        "Exit status: 0 healthy, 1 findings on these routes, 2 usage, 3 no findings but something could not be "
        "checked.");
  }

  Result<Ending> run(Context& context) override {
    if (interval_) IBX_TRY(source_.require_live("--interval"));
    criteria_ = IBX_TRY(held_to_.load(context));
    IBX_TRY(reporting_.prepare(source_));

    std::vector<TraceReport> reports = IBX_TRY(trace(context));
    IBX_TRY(check_misses(reports));
    return print(context, reports);
  }

 private:
  [[nodiscard]] bool reads_cables() const { return criteria_.hardware_limits.has_value(); }

  Result<std::vector<TraceReport>> trace(const Context& context) {
    const Progress progress(context, "Following the routes");
    // Only the cables beside the routes tell a switch's restart since the baseline from falls of its links.
    reads_every_port_ = !criteria_.baselines.empty();
    if (!reads_every_port_) traced_ = IBX_TRY(look_narrowly(context));
    if (traced_.empty()) traced_ = IBX_TRY(look_at_whole_fabrics(context));
    if (interval_) look_again(context);
    if (interval_ && !reads_every_port_ && std::ranges::any_of(traced_, is_jammed)) {
      context.report("some ports are stalled, so every port is watched for one more interval to find the root");
      reads_every_port_ = true;
      for (const auto& fabric : traced_) read_hops(*fabric, false);
      look_again(context);
    }
    std::vector<TraceReport> reports;
    for (const auto& fabric : traced_) {
      if (interval_ || !fabric->report) IBX_TRY(judge(context, *fabric));
      reports.push_back(*std::move(fabric->report));
    }
    return reports;
  }

  void look_again(const Context& context) const {
    wait_for_interval(context, interval_.value());
    for (const auto& fabric : traced_) {
      fabric->earlier = fabric->snapshot;
      read_hops(*fabric, true);
    }
  }

  // Asks only the nodes on the routes. Gives nothing if the whole fabric could tell more.
  Result<TracedFabrics> look_narrowly(const Context& context) {
    TracedFabrics traced;
    std::optional<ConfirmedView> view = IBX_TRY(source_.locate_in_view(context, ibx::trace::question_of(words_)));
    if (!view) return traced;
    TracedFabric& fabric = *traced.emplace_back(std::make_unique<TracedFabric>());
    fabric.snapshot = std::move(view->snapshot);
    LiveReader& reader = start_reader(fabric);
    fabric.selection = IBX_TRY(reader.find_hosts(words_, criteria_.names));
    IBX_TRY(check_selections(traced));
    fabric.survey = reader.read_routes(fabric.selection.hosts);
    if (!reader.confirm_routes(fabric.survey)) return TracedFabrics();
    read_hops(fabric, true);
    IBX_TRY(judge(context, fabric));
    return fabric.report->needs_whole_fabric() ? TracedFabrics() : std::move(traced);
  }

  Result<TracedFabrics> look_at_whole_fabrics(const Context& context) {
    TracedFabrics traced = IBX_TRY(find_hosts(context));
    IBX_TRY(check_selections(traced));
    const auto has_no_host = [](const auto& fabric) { return fabric->selection.hosts.empty(); };
    if (!std::ranges::all_of(traced, has_no_host)) std::erase_if(traced, has_no_host);
    for (const auto& fabric : traced) {
      const auto& hosts = fabric->selection.hosts;
      fabric->survey = fabric->reader ? fabric->reader->read_routes(hosts) : survey_routes(fabric->snapshot, hosts);
      read_hops(*fabric, !interval_);
    }
    return traced;
  }

  LiveReader& start_reader(TracedFabric& fabric) const {
    return fabric.reader.emplace(source_.engine_of(fabric.snapshot), fabric.snapshot,
                                 source_.watch_options({}).discovery.sa);
  }

  Result<> judge(const Context& context, TracedFabric& fabric) {
    fabric.past = IBX_TRY(recall(context, source_, {&fabric.snapshot, 1}));
    const Snapshot* earlier = fabric.earlier ? &*fabric.earlier : nullptr;
    fabric.report.emplace(
        fabric.snapshot, fabric.selection, fabric.survey, criteria_,
        fabric.past.fabrics.front().added_to({earlier, {}, source_.options_for_advice(fabric.snapshot)}));
    return {};
  }

  Result<TracedFabrics> find_hosts(const Context& context) {
    const Parts stored{.counters = standard_counters,
                       .partitions = true,
                       .tables = {.unicast = true, .evidence = true},
                       .hardware = {reads_cables(), reads_cables()}};
    std::vector<Snapshot> snapshots = IBX_TRY(source_.take(context, source_.is_live() ? Parts() : stored));
    if (snapshots.size() > 1 && std::ranges::any_of(words_, ibx::trace::is_local_address)) {
      return usage_error("a LID or a route means something in one fabric only, and there are {}; give names or GUIDs",
                         snapshots.size());
    }
    for (Baseline& baseline : criteria_.baselines) fit_plan(baseline, snapshots, criteria_.names);
    TracedFabrics traced;
    for (Snapshot& snapshot : snapshots) {
      TracedFabric& fabric = *traced.emplace_back(std::make_unique<TracedFabric>());
      fabric.snapshot = std::move(snapshot);
      if (fabric.snapshot.graph().size() == 0) {
        source_.report_failures(context, {&fabric.snapshot, 1});
        return fail("nothing is known of the fabric of {}", fabric.snapshot.via);
      }
      if (source_.is_live()) {
        fabric.selection = IBX_TRY(start_reader(fabric).find_hosts(words_, criteria_.names));
      } else if (fabric.snapshot.tables) {
        fabric.selection = IBX_TRY(ibx::trace::select_hosts(fabric.snapshot.graph(), words_, criteria_.names));
      } else {
        return fail("the file has no forwarding tables; 'ibx snapshot' saves them");
      }
    }
    if (traced.empty()) return fail("the file has no fabric");
    return traced;
  }

  void read_hops(TracedFabric& fabric, bool is_last_look) const {
    if (!fabric.reader) return;
    if (reads_every_port_) {
      fabric.reader->read_all_counters();
    } else {
      fabric.reader->read_counters(fabric.survey, fabric.selection.hosts);
    }
    if (reads_cables()) fabric.reader->read_cables(fabric.survey, {{true, is_last_look}, source_.vs_keys()});
  }

  [[nodiscard]] Ending print(const Context& context, std::span<TraceReport> reports) const {
    std::vector<Snapshot> fabrics;  // only to name them
    std::vector<ibx::check::Examination> examinations;
    for (const TraceReport& report : reports) {
      fabrics.push_back({.via = report.snapshot().via, .topology = {.source = report.snapshot().topology.source}});
      examinations.push_back(report.examination());
    }
    const auto as_text = [&](Output& out, size_t i, const ibx::check::Verdict& verdict) {
      reports[i].set_verdict(verdict);
      write_text(out, reports[i]);
    };
    const auto as_json = [&](JsonWriter& json, size_t i, const ibx::check::Verdict& verdict) {
      reports[i].set_verdict(verdict);
      write_json(json, reports[i]);
    };
    return reporting_.report(context, source_, fabrics, std::move(examinations), {as_text, as_json});
  }

  std::vector<std::string> words_;
  std::optional<Duration> interval_;
  bool reads_every_port_ = false;
  ibx::check::Criteria criteria_;
  VerdictOptions reporting_;
  FabricSource source_;
  CriteriaOptions held_to_{source_};
  TracedFabrics traced_;  // the reports refer to them
};

}  // namespace

extern const Applet applet{"trace",
                           "",
                           "Show the path between hosts, and its worst hop",
                           judging_statuses,
                           make_command<TraceCommand>,
                           Links::none,
                           HelpGroup::slowness};

}  // namespace ibx::applets::trace
