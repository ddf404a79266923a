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
struct Subject {
  Snapshot snapshot;
  std::optional<LiveReader> reader;  // none for a file
  Selection selection;
  ibx::trace::Survey survey;
  std::optional<Snapshot> earlier;  // an interval before
  ibx::history::Recollection past;
  std::optional<TraceReport> report;  // on what has been read so far
};
using Subjects = std::vector<std::unique_ptr<Subject>>;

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

bool is_jammed(const std::unique_ptr<Subject>& subject) {
  const auto &before = subject->earlier.value().counters, &after = subject->snapshot.counters;
  return before && after && !routing::find_jams(subject->snapshot.graph(), deltas_between(*before, *after)).empty();
}

Result<> check_selections(const Subjects& subjects) {
  for (const auto& subject : subjects) IBX_TRY(check_route_count(subject->selection.hosts));
  const auto has_two = [](const auto& subject) {
    const Selection& chosen = subject->selection;
    return chosen.hosts.size() + chosen.misses.size() + chosen.gaps.size() > 1;
  };
  if (std::ranges::none_of(subjects, has_two)) return usage_error("give at least two different hosts or ports");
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
    if (!reads_every_port_) subjects_ = IBX_TRY(look_narrowly(context));
    if (subjects_.empty()) subjects_ = IBX_TRY(look_at_whole_fabrics(context));
    if (interval_) look_again(context);
    if (interval_ && !reads_every_port_ && std::ranges::any_of(subjects_, is_jammed)) {
      context.report("some ports are stalled, so every port is watched for one more interval to find the root");
      reads_every_port_ = true;
      for (const auto& subject : subjects_) read_hops(*subject, false);
      look_again(context);
    }
    std::vector<TraceReport> reports;
    for (const auto& subject : subjects_) {
      if (interval_ || !subject->report) IBX_TRY(judge(context, *subject));
      reports.push_back(*std::move(subject->report));
    }
    return reports;
  }

  void look_again(const Context& context) const {
    wait_for_interval(context, interval_.value());
    for (const auto& subject : subjects_) {
      subject->earlier = subject->snapshot;
      read_hops(*subject, true);
    }
  }

  // Asks only the nodes on the routes. Gives no subject if the whole fabric could tell more.
  Result<Subjects> look_narrowly(const Context& context) {
    Subjects subjects;
    std::optional<ConfirmedView> view = IBX_TRY(source_.locate_in_view(context, ibx::trace::question_of(words_)));
    if (!view) return subjects;
    Subject& subject = *subjects.emplace_back(std::make_unique<Subject>());
    subject.snapshot = std::move(view->snapshot);
    LiveReader& reader = start_reader(subject);
    subject.selection = IBX_TRY(reader.find_hosts(words_, criteria_.names));
    IBX_TRY(check_selections(subjects));
    subject.survey = reader.read_routes(subject.selection.hosts);
    if (!reader.confirm_routes(subject.survey)) return Subjects();
    read_hops(subject, true);
    IBX_TRY(judge(context, subject));
    return subject.report->needs_whole_fabric() ? Subjects() : std::move(subjects);
  }

  Result<Subjects> look_at_whole_fabrics(const Context& context) {
    Subjects subjects = IBX_TRY(find_hosts(context));
    IBX_TRY(check_selections(subjects));
    const auto has_no_host = [](const auto& subject) { return subject->selection.hosts.empty(); };
    if (!std::ranges::all_of(subjects, has_no_host)) std::erase_if(subjects, has_no_host);
    for (const auto& subject : subjects) {
      const auto& hosts = subject->selection.hosts;
      subject->survey = subject->reader ? subject->reader->read_routes(hosts) : survey_routes(subject->snapshot, hosts);
      read_hops(*subject, !interval_);
    }
    return subjects;
  }

  LiveReader& start_reader(Subject& subject) const {
    return subject.reader.emplace(source_.engine_of(subject.snapshot), subject.snapshot,
                                  source_.watch_options({}).discovery.sa);
  }

  Result<> judge(const Context& context, Subject& subject) {
    subject.past = IBX_TRY(recall(context, source_, {&subject.snapshot, 1}));
    const Snapshot* earlier = subject.earlier ? &*subject.earlier : nullptr;
    subject.report.emplace(
        subject.snapshot, subject.selection, subject.survey, criteria_,
        subject.past.fabrics.front().added_to({earlier, {}, source_.options_for_advice(subject.snapshot)}));
    return {};
  }

  Result<Subjects> find_hosts(const Context& context) {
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
    Subjects subjects;
    for (Snapshot& snapshot : snapshots) {
      Subject& subject = *subjects.emplace_back(std::make_unique<Subject>());
      subject.snapshot = std::move(snapshot);
      if (subject.snapshot.graph().size() == 0) {
        source_.report_failures(context, {&subject.snapshot, 1});
        return fail("nothing is known of the fabric of {}", subject.snapshot.via);
      }
      if (source_.is_live()) {
        subject.selection = IBX_TRY(start_reader(subject).find_hosts(words_, criteria_.names));
      } else if (subject.snapshot.tables) {
        subject.selection = IBX_TRY(ibx::trace::select_hosts(subject.snapshot.graph(), words_, criteria_.names));
      } else {
        return fail("the file has no forwarding tables; 'ibx snapshot' saves them");
      }
    }
    if (subjects.empty()) return fail("the file has no fabric");
    return subjects;
  }

  void read_hops(Subject& subject, bool is_last_look) const {
    if (!subject.reader) return;
    if (reads_every_port_) {
      subject.reader->read_all_counters();
    } else {
      subject.reader->read_counters(subject.survey, subject.selection.hosts);
    }
    if (reads_cables()) subject.reader->read_cables(subject.survey, {{true, is_last_look}, source_.vs_keys()});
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
  Subjects subjects_;  // the reports refer to them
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
