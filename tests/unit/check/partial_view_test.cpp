// Wherever `check --only` and `trace` do without a discovery, they find what they would have found with one.
#include "check/partial_view.h"

#include "check/planted_faults.h"
#include "check/scope.h"
#include "formats/fabric_file.h"
#include "formats/snapshot/snapshot_file.h"
#include "sim/subnet_administrator.h"
#include "support/sick_fabric.h"
#include "trace/live_reader.h"
#include "trace_report/report.h"

namespace ibx::check {
namespace {

std::string findings_in(const Verdict& verdict) {
  std::string text;
  for (const Finding& one : verdict.findings) text += fmt::format("{}: {}\n", to_string(one.kind), one.message());
  return text;
}

// Puts each question both ways, as the applets do.
class NarrowAndWhole {
 public:
  void check_only(SimBench& bench, const Criteria& criteria, const std::string& name) {
    const std::vector names{name};
    std::optional<ConfirmedView> view = find_in_managers_view(bench.engine, {.lists = names}, {}, {});
    if (!view) return count_walk();
    Parts parts = criteria.parts();
    parts.scope.ports = [&](const Graph& graph) {
      return ports_to_read(graph, view->nodes.ports_and_peers(graph), criteria);
    };
    add_to_snapshot(bench.engine, view->snapshot, {parts});
    const Snapshot whole = take_snapshot(bench.engine, {criteria.parts()});
    std::vector part{examine(view->snapshot, criteria)}, all{examine(whole, criteria)};
    ASSERT_TRUE(limit_to_names(part, names) && limit_to_names(all, names));
    if (needs_whole_fabric(part[0]) || has_unproven_restart(*part[0].evidence)) return count_walk();
    compare(conclude(part[0]), conclude(all[0]), "check --only " + name);
  }

  void trace(SimBench& bench, const std::vector<std::string>& words) {
    std::optional<ConfirmedView> view = find_in_managers_view(bench.engine, trace::question_of(words), {}, {});
    const std::optional<Verdict> narrowly = view ? trace_in(bench, view->snapshot, words) : std::nullopt;
    if (!narrowly) return count_walk();
    Snapshot whole = take_snapshot(bench.engine, {});
    compare(*narrowly, trace_in(bench, whole, words).value(), "trace " + join(words, " "));
  }

  unsigned walked = 0, narrow = 0, narrow_with_findings = 0;

 private:
  void count_walk() { ++walked; }

  static std::optional<Verdict> trace_in(SimBench& bench, Snapshot& snapshot, const std::vector<std::string>& words) {
    const bool is_view = snapshot.topology.coverage == Coverage::managers_view;
    trace::LiveReader reader(bench.engine, snapshot, {});
    const trace::Selection selection = reader.find_hosts(words, {}).value();
    const trace::Survey survey = reader.read_routes(selection.hosts);
    if (is_view && !reader.confirm_routes(survey)) return std::nullopt;
    reader.read_counters(survey, selection.hosts);
    const Criteria criteria;
    const trace::TraceReport report(snapshot, selection, survey, criteria, {});
    return is_view && report.needs_whole_fabric() ? std::nullopt : std::optional(report.verdict());
  }

  void compare(const Verdict& narrowly, const Verdict& wholly, const std::string& question) {
    EXPECT_EQ(findings_in(narrowly), findings_in(wholly)) << question;
    ++narrow;
    narrow_with_findings += narrowly.findings.empty() ? 0 : 1;
  }
};

TEST(PartialView, FindsWhatAWalkFindsOnSickFabrics) {
  NarrowAndWhole asked;
  for_each_seed(50, [&](Dice& dice) {
    SimBench bench(random_cluster(dice));
    SCOPED_TRACE(plant_faults(bench, dice));
    for (const char* name : {"gpu1", "gpu2 mlx5_0", "leaf2"}) asked.check_only(bench, {}, name);
    asked.trace(bench, {"gpu1", "gpu3"});
  });
  EXPECT_GT(2 * asked.narrow, asked.walked);
  EXPECT_GT(asked.narrow_with_findings, 0U);
}

TEST(PartialView, MissesNoPlantedFault) {
  NarrowAndWhole asked;
  for_each_seed(1, [&](Dice& dice) {
    std::mt19937 random(dice.between(1, 1'000'000));
    for (const planted::Fault& fault : planted::faults) {
      planted::Site site(planted::pod(random, 2));
      site.fabric.install(MadClass::sa, std::make_unique<sim::SubnetAdministrator>(site.fabric));
      if (dice.one_in(2)) site.add_old_reboots(random);
      const Snapshot before = take_snapshot(site.engine, {site.criteria.parts()});
      const Criteria night{.baselines = {parse_baseline(encode_snapshots({&before, 1}).value(), "night").value()}};
      const planted::Victim victim = site.choose_victim(random).value();
      const bool is_sa_old = dice.one_in(2);
      SCOPED_TRACE(fmt::format("{}, at {}{}", fault.name, victim.host, is_sa_old ? ", with an old SA" : ""));
      if (is_sa_old) keep_sa_tables(site);
      fault.plant(site, victim);
      const std::string other = victim.host == "gpu000" ? "gpu007" : "gpu000";
      for (const std::string& host : {victim.host, victim.host + " mlx5_0", other}) {
        asked.check_only(site, site.criteria, host);
        asked.check_only(site, night, host);
      }
      asked.trace(site, {victim.host, other});
    }
  });
  EXPECT_GT(asked.narrow_with_findings, 0U);
  EXPECT_GT(asked.walked, 0U);
}

TEST(PartialView, MissesNoRailThatAllHostsHaveLost) {
  std::mt19937 random(1);
  planted::Site site(planted::pod(random, 2));
  site.fabric.install(MadClass::sa, std::make_unique<sim::SubnetAdministrator>(site.fabric));
  for (const char* leaf : {"su0-leaf1", "su1-leaf1", "su2-leaf1"}) {
    if (const auto node = site.fabric.find(leaf)) site.pull(site.cabled_ports(*node));
  }
  NarrowAndWhole asked;
  asked.check_only(site, site.criteria, "gpu001");
  EXPECT_EQ(asked.walked, 1U);
}

}  // namespace
}  // namespace ibx::check
