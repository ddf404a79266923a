#include <deque>

#include "applets/common/criteria_options.h"
#include "applets/common/state_use.h"
#include "base/input.h"
#include "base/text.h"
#include "check/diagnosis.h"
#include "check/verdict_output.h"
#include "formats/plan/fit.h"
#include "impact/output.h"
#include "model/naming/host_list.h"

namespace ibx::applets::impact {
namespace {

using ibx::check::Layout;
using ibx::impact::Impact;
using ibx::impact::Outage;

constexpr TableParts tables_for_routes{.unicast = true, .evidence = true};

class ImpactCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[PLACE...]",
                  "A switch, a host or NODE:PORT, with ranges; with none, the faults that 'ibx check' finds", words_, 0,
                  std::numeric_limits<size_t>::max());
    line.file_name("--jobs", "Name the jobs that are touched, from squeue's output (- is stdin)", jobs_path_);
    line.flag("--hosts", "Print only the hosts that are hurt, as one Slurm host list", hosts_only_);
    held_to_.declare(line);
    line.file_names("--ignore", "Leave out the known faults in FILE", ignore_paths_);

    source_.declare(line);
    line.example("--via sim spine1", "What a spine's reboot would do, in the embedded demonstration fabric");
    line.example("'leaf[1-2]:9-10' gpu07", "The loss of four cables and a host");
    line.example("--jobs running.txt", "Which hosts and jobs the present faults touch");
    line.notes(
        "It changes nothing. Exit status: 0 no host is cut off or loses a rail, 1 some do, 2 usage, 3 none is known "
        "to, but something could not be told.");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(read_inputs(context));
    Parts parts = words_.empty() ? criteria_.parts() : Parts{.managers = true};
    if (!source_.is_live() && !hosts_only_) parts.tables = tables_for_routes;
    std::vector<Snapshot> snapshots = IBX_TRY(source_.take(context, parts));
    IBX_TRY(source_.require_nodes(context, snapshots));
    for (Baseline& baseline : criteria_.baselines) fit_plan(baseline, snapshots, criteria_.names);
    std::deque<Layout> layouts;
    for (const Snapshot& snapshot : snapshots) layouts.emplace_back(snapshot, criteria_.names);
    const std::vector<Outage> outages = IBX_TRY(find_outages(context, snapshots, layouts));
    const std::vector<SlurmJob> jobs = IBX_TRY(parse_jobs(context, layouts, outages));

    std::vector<Impact> impacts;
    for (size_t i = 0; i < snapshots.size(); ++i) {
      if (source_.is_live() && !hosts_only_ && ibx::impact::takes_trunks(snapshots[i].graph(), outages[i].loss)) {
        add_to_snapshot(source_.engine_of(snapshots[i]), snapshots[i],
                        source_.watch_options({.tables = tables_for_routes}));
      }
      impacts.push_back(assess(layouts[i], outages[i], jobs));
    }
    if (hosts_only_) {
      print_hosts(context, impacts);
    } else {
      source_.print(
          context, snapshots,
          [&](size_t i) { write_text(context.out, snapshots[i].via, impacts[i], !jobs_path_.empty()); },
          [&](JsonWriter& json, size_t i) { write_json(json, impacts[i]); });
    }
    if (std::ranges::any_of(impacts, &Impact::hurts_hosts)) return RunOutcome::findings;
    const bool is_sure = std::ranges::all_of(impacts, [](const Impact& one) { return one.unknown.empty(); });
    return is_sure ? RunOutcome::healthy : RunOutcome::incomplete;
  }

 private:
  // Before the fabric is read, so that a mistake costs no sweep.
  Result<> read_inputs(const Context& context) {
    if (hosts_only_ && (source_.json() || !jobs_path_.empty()))
      return usage_error("--hosts goes with neither --jobs nor --json");
    if (!words_.empty() && (held_to_.is_given() || !ignore_paths_.empty())) {
      return usage_error(
          "--baseline, --ignore and the other options of check choose among faults, so they go with no place");
    }
    if (jobs_path_ == "-" && source_.file() == "-") return usage_error("only one of --jobs and --from can be -");

    if (!jobs_path_.empty()) jobs_text_ = IBX_TRY(read_input(jobs_path_, SlurmJobs::max_file_size));
    if (!words_.empty()) {
      criteria_.names = source_.names(context);
      return {};
    }
    criteria_ = IBX_TRY(held_to_.load(context));
    for (const std::string& path : ignore_paths_) IBX_TRY(known_faults_.load(path));
    return {};
  }

  Result<std::vector<Outage>> find_outages(const Context& context, std::span<const Snapshot> snapshots,
                                           const std::deque<Layout>& layouts) {
    if (words_.empty()) return find_faults(context, snapshots, layouts);
    std::vector<const Layout*> fabrics;
    for (const Layout& layout : layouts) fabrics.push_back(&layout);
    std::vector<std::string> gaps;
    auto outages = ibx::impact::find_places(fabrics, words_, gaps);
    // The node may be one that discovery could not reach.
    if (!outages) source_.report_failures(context, snapshots);
    if (outages && !gaps.empty()) outages->front().unknown.push_back("could not find " + to_host_list(std::move(gaps)));
    return outages;
  }

  Result<std::vector<Outage>> find_faults(const Context& context, std::span<const Snapshot> snapshots,
                                          const std::deque<Layout>& layouts) {
    const ibx::history::Recollection past = IBX_TRY(recall(context, source_, snapshots));
    std::vector<ibx::check::Examination> examinations;
    for (size_t i = 0; i < snapshots.size(); ++i) {
      examinations.push_back(examine(snapshots[i], criteria_, past.fabrics[i].added_to({nullptr, snapshots})));
    }
    add_unreached_fabrics(source_, past, examinations.front().findings);
    const ibx::check::Conclusion conclusion = conclude(std::move(examinations), known_faults_);
    for (const std::string& warning : conclusion.warnings) context.report(warning);
    std::vector<Outage> outages;
    for (size_t i = 0; i < layouts.size(); ++i)
      outages.push_back(ibx::impact::outage_of(layouts[i], conclusion.verdicts[i]));
    return outages;
  }

  Result<std::vector<SlurmJob>> parse_jobs(const Context& context, const std::deque<Layout>& layouts,
                                           std::span<const Outage> outages) const {
    if (jobs_path_.empty()) return std::vector<SlurmJob>();
    std::set<std::string> known;
    for (size_t i = 0; i < layouts.size(); ++i) {
      for (const Host& host : layouts[i].hosts.all()) known.insert(host_key(host.name));
      for (const std::string& host : outages[i].hurt_hosts) known.insert(host_key(host));
      for (const Failure& failure : layouts[i].snapshot.topology.failures) {
        known.insert(host_key(ibx::impact::silent_host_of(layouts[i], failure)));
      }
    }
    SlurmJobs listed = IBX_TRY(parse_slurm_jobs(jobs_text_, name_of_input(jobs_path_),
                                                [&known](const std::string& key) { return known.contains(key); }));
    if (!listed.elsewhere.empty()) {
      context.report(fmt::format("{}: no adapter names a node of {}: {}", name_of_input(jobs_path_),
                                 count_of(listed.elsewhere.size(), "job"), some_of(listed.elsewhere)));
    }
    if (trim(jobs_text_).empty()) context.report(name_of_input(jobs_path_) + " lists no job");
    return std::move(listed.jobs);
  }

  // An empty list must not pass for safety, so what it cannot show goes to stderr.
  static void print_hosts(const Context& context, std::span<const Impact> impacts) {
    std::vector<std::string> unsafe;
    const std::string hosts = ibx::impact::hurt_hosts(impacts, unsafe);
    for (const Impact& one : impacts) {
      for (const LinkEnd& end : one.unnamed) context.report("no known host for " + to_string(end));
      for (const std::string& what : one.unknown) context.report(what);
    }
    if (!unsafe.empty()) context.report("not fit to be named to Slurm: " + some_of(unsafe));
    if (!hosts.empty()) context.out.print("{}\n", hosts);
  }

  std::vector<std::string> words_, ignore_paths_;
  std::string jobs_path_, jobs_text_;
  bool hosts_only_ = false;
  ibx::check::Criteria criteria_;
  ibx::check::IgnoreList known_faults_;
  FabricSource source_;
  CriteriaOptions held_to_{source_};
};

}  // namespace

extern const Applet applet{"impact",
                           "",
                           "Say which hosts and jobs a fault or a repair hurts",
                           judging_statuses,
                           make_command<ImpactCommand>,
                           Links::none,
                           HelpGroup::faults};

}  // namespace ibx::applets::impact
