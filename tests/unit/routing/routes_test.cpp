#include <gmock/gmock.h>

#include "check/diagnosis.h"
#include "collect/watch.h"
#include "formats/snapshot/snapshot_file.h"
#include "routing/route_report.h"
#include "routing/route_survey.h"
#include "sim/xdr.h"
#include "support/random_fabric.h"
#include "support/sim_bench.h"

namespace ibx::routing {
namespace {

using check::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Snapshot read_tables(SimBench& bench) { return take_snapshot(bench.engine, {{.tables = TableParts::all()}}); }

struct JudgedRoutes : RouteReport {
  check::Verdict verdict;
};

JudgedRoutes judge_routes(const Snapshot& snapshot) {
  const RouteReport report = survey_all_routes(snapshot);
  return {report, check::conclude(check::examine(snapshot, {}, {.routes = &report}, check::route_rules))};
}
JudgedRoutes judge(SimBench& bench) { return judge_routes(read_tables(bench)); }

std::vector<Kind> kinds_in(const JudgedRoutes& report) {
  std::vector<Kind> kinds;
  for (const check::Finding& finding : report.verdict.findings) kinds.push_back(finding.kind);
  return kinds;
}

// Every pair on its own, hop by hop, in the embedded fabric itself.
struct NaiveWalk {
  uint64_t pairs = 0, unreachable = 0, unreachable_with_switch = 0;
  std::map<std::pair<Guid, PortNumber>, uint64_t> paths;
  std::set<std::pair<PortRef, PortRef>> waits;

  NaiveWalk(const sim::Fabric& fabric, const Graph& seen) {
    const Graph& graph = fabric.graph();
    std::vector<PortRef> ends;
    for (const PortRef end : seen.end_ports())
      ends.push_back({graph.find(seen.node(end.node).guid()).value(), end.port});
    for (const PortRef from : ends) {
      for (const PortRef to : ends) {
        if (from == to) continue;
        const bool of_hosts = from.port != 0 && to.port != 0;
        bool arrives = true;
        for (unsigned offset = 0; offset < 1U << graph.node(to.node).lmc(to.port); ++offset) {
          const auto exits = walk(fabric, from, to, static_cast<Lid>(raw(fabric.lid(to)) + offset));
          arrives = arrives && exits;
          for (size_t hop = 0; of_hosts && exits && hop < exits->size(); ++hop) {
            ++paths[{graph.node((*exits)[hop].node).guid(), (*exits)[hop].port}];
            if (hop != 0) waits.emplace((*exits)[hop - 1], (*exits)[hop]);
          }
        }
        pairs += of_hosts ? 1 : 0;
        (of_hosts ? unreachable : unreachable_with_switch) += arrives ? 0 : 1;
      }
    }
  }

  static std::optional<std::vector<PortRef>> walk(const sim::Fabric& fabric, PortRef from, PortRef to, Lid lid) {
    std::vector<PortRef> exits;
    std::optional<PortRef> at = from.port == 0 ? from : fabric.link_peer(from);
    while (at && fabric.graph().node(at->node).is_switch() && exits.size() < 100) {
      const PortRef exit{at->node, fabric.routing().exit_for(at->node, lid)};
      if (exit.port == 0) return exit == to ? std::optional(exits) : std::nullopt;
      if (exit.port > fabric.graph().node(exit.node).port_count()) return std::nullopt;
      exits.push_back(exit);
      at = fabric.link_peer(exit);
    }
    return at == to ? std::optional(exits) : std::nullopt;
  }

  // What is left when links that wait for none are taken away, again and again, is a cycle.
  [[nodiscard]] bool has_cycle() const {
    auto left = waits;
    for (size_t before = 0; std::exchange(before, left.size()) != left.size();) {
      std::set<PortRef> waiting;
      for (const auto& wait : left) waiting.insert(wait.first);
      std::erase_if(left, [&](const auto& wait) { return !waiting.contains(wait.second); });
    }
    return !left.empty();
  }
};

void spoil_tables(sim::Fabric& fabric, Dice& dice) {
  for (unsigned count = dice.between(0, 12); count > 0; --count) {
    const NodeIndex node = dice.between(0, fabric.graph().size() - 1);
    if (!fabric.graph().node(node).is_switch()) continue;
    const unsigned port = dice.one_in(5) ? no_route : dice.between(0, fabric.graph().node(node).port_count() + 1);
    fabric.routing().set_exit(node, static_cast<Lid>(dice.between(1, raw(fabric.highest_lid()))), port);
  }
}

TEST(Routes, AgreeWithANaiveWalkOfAllPairs) {
  unsigned broken = 0, looping = 0;
  for_each_seed(60, [&](Dice& dice) {
    SimBench bench(dice.one_in(3) ? switch_torus(dice.between(1, 3), dice.between(3, 6)) : random_fabric(dice),
                   {.lmc = static_cast<uint8_t>(dice.between(0, 2))});
    spoil_tables(bench.fabric, dice);
    const std::array taken{read_tables(bench)};
    const Snapshot snapshot = decode_snapshots(encode_snapshots(taken).value(), "file").value().fabrics.at(0);
    NaiveWalk naive(bench.fabric, snapshot.graph());
    const RouteSurvey survey(snapshot.graph(), snapshot.tables.value());
    EXPECT_EQ(survey.unicast.host_pairs.all, naive.pairs);
    EXPECT_EQ(survey.unicast.host_pairs.unreachable, naive.unreachable);
    EXPECT_EQ(survey.unicast.switch_pairs.unreachable, naive.unreachable_with_switch);
    for (ChannelIndex channel = 0; channel < survey.mesh.channels.size(); ++channel) {
      const PortRef port = survey.mesh.port_of(channel);
      EXPECT_EQ(survey.unicast.loads[channel].paths,
                (naive.paths[{snapshot.graph().node(port.node).guid(), port.port}]));
    }
    EXPECT_EQ(!find_link_cycles(survey.mesh, survey.unicast.next_ports, {}).loops.empty(), naive.has_cycle());

    const std::vector<Kind> kinds = kinds_in(judge_routes(snapshot));
    EXPECT_EQ(kinds, kinds_in(judge_routes(taken[0])));
    EXPECT_EQ(std::ranges::count(kinds, Kind::dead_end) + std::ranges::count(kinds, Kind::forwarding_loop) != 0,
              naive.unreachable != 0);
    EXPECT_TRUE(!naive.has_cycle() || !survey_all_routes(snapshot).credit_loops.empty());
    EXPECT_EQ(std::ranges::count(kinds, Kind::broken_multicast), 0);
    broken += naive.unreachable != 0 ? 1 : 0;
    looping += naive.has_cycle() ? 1 : 0;
  });
  EXPECT_GT(broken, 0U);
  EXPECT_GT(looping, 0U);
}

TEST(Routes, OfTheEmbeddedFatTreeAreEven) {
  SimBench bench(sim::fat_tree(6));
  const JudgedRoutes report = judge(bench);
  EXPECT_THAT(kinds_in(report), IsEmpty());
  EXPECT_EQ(report.host_pairs.all, 54U * 53);
  ASSERT_EQ(report.tiers.size(), 4U);
  for (const TierLoad& tier : report.tiers) EXPECT_EQ(tier.least_paths, tier.most_paths);
  EXPECT_EQ(bench.fabric.tally().sa, 0U);
}

TEST(Routes, ThroughAnUnreadTableAreUnknown) {
  SimBench bench;
  bench.fabric.silence(bench.node("leaf2-0"), {.attribute = LinearForwardingBlock::id});
  const JudgedRoutes report = judge(bench);
  EXPECT_THAT(kinds_in(report), IsEmpty());
  EXPECT_EQ(report.host_pairs.unreachable, 0U);
  EXPECT_EQ(report.host_pairs.unknown, 2U * 2 * 14 + 2);
  EXPECT_THAT(report.verdict.unchecked.back().message, HasSubstr("leaf2-0"));
}

TEST(Routes, ThatASweepMendsAreNotAccused) {
  SimBench bench;
  const NodeIndex leaf = bench.node("leaf2-0");
  const Lid lid = bench.lid("node00003");
  const PortNumber right = bench.fabric.routing().exit_for(leaf, lid);
  bench.fabric.routing().set_exit(leaf, lid, no_route);
  Timer sweep(bench.loop);
  sweep.start_after(std::chrono::milliseconds(200), [&] { bench.fabric.routing().set_exit(leaf, lid, right); });
  EXPECT_THAT(kinds_in(judge(bench)), IsEmpty());
}

TEST(Routes, OverALinkThatCameUpSinceDiscoveryAreUnknown) {
  SimBench bench;
  const PortRef near = bench.port("leaf2-0", 3), far = bench.fabric.link_peer(near).value();
  bench.fabric.routing().freeze();
  bench.fabric.unlink(near);
  Timer plug(bench.loop);
  plug.start_after(std::chrono::milliseconds(200), [&] { bench.fabric.link(near, far); });
  const JudgedRoutes report = judge(bench);
  EXPECT_THAT(kinds_in(report), IsEmpty());
  EXPECT_GT(report.host_pairs.unknown, 0U);
}

TEST(Routes, ToAHostThatNoSwitchKnowsAreOneFinding) {
  SimBench bench;
  for (NodeIndex node = 0; node < bench.fabric.graph().size(); ++node) {
    bench.fabric.routing().set_exit(node, bench.lid("node00009"), no_route);
  }
  const JudgedRoutes report = judge(bench);
  ASSERT_THAT(kinds_in(report), ElementsAre(Kind::dead_end));
  EXPECT_THAT(report.verdict.findings[0].message(),
              testing::AllOf(HasSubstr("leaf3-[0-1]"), HasSubstr("15 host pairs")));
}

TEST(Routes, OverAPulledCableOfFourPlanesAreOneFinding) {
  SimBench bench(sim::xdr_graph());
  bench.fabric.routing().freeze();
  for (unsigned chip = 1; chip <= 4; ++chip) {
    bench.fabric.unlink(bench.port(fmt::format("MF0;leaf4:Q3400_RA/U{}", chip), 4));
    bench.fabric.routing().set_exit(bench.node(fmt::format("MF0;leaf4:Q3400_RA/U{}", chip)), bench.lid("gpu05 mlx5_1"),
                                    4);
  }
  const JudgedRoutes report = judge(bench);
  EXPECT_EQ(report.hosts, 15U);
  ASSERT_THAT(kinds_in(report), ElementsAre(Kind::dead_end));
  EXPECT_EQ(report.verdict.findings[0].weight, 14U);
}

TEST(Routes, FromTheManagerToASwitchMatter) {
  SimBench bench;
  bench.fabric.routing().set_exit(bench.node("leaf2-0"), bench.lid("core0-0"), no_route);
  EXPECT_THAT(kinds_in(judge(bench)), IsEmpty());
  bench.fabric.routing().set_exit(bench.node("leaf0-0"), bench.lid("core0-0"), no_route);
  EXPECT_THAT(kinds_in(judge(bench)), ElementsAre(Kind::unreachable_switch));
}

TEST(Routes, ThatCrowdOneUplinkAreAFindingUnlessTheyAdapt) {
  SimBench bench;
  const NodeIndex leaf = bench.node("leaf0-0");
  for (NodeIndex host = 2; host < 16; ++host) bench.fabric.routing().set_exit(leaf, bench.fabric.lid({host, 1}), 3);
  EXPECT_THAT(kinds_in(judge(bench)), ElementsAre(Kind::unbalanced_routes));
  bench.fabric.enable_adaptive_routing(leaf);
  const JudgedRoutes report = judge(bench);
  EXPECT_THAT(kinds_in(report), IsEmpty());
  EXPECT_THAT(report.notes, ElementsAre(HasSubstr("only one of the possible paths")));
}

TEST(CreditLoops, WithoutTheSaMayBeSeparatedByLanes) {
  SimBench bench(switch_torus(1, 5));
  EXPECT_THAT(judge(bench).verdict.findings.at(0).details.at(0), HasSubstr("on VL 0"));
  bench.fabric.install(MadClass::sa, nullptr);
  const JudgedRoutes report = judge(bench);
  EXPECT_THAT(kinds_in(report), IsEmpty());
  EXPECT_EQ(report.verdict.unchecked.size(), 2);
}

TEST(CreditLoops, OfTablesThatASweepHasReplacedAreNotReported) {
  SimBench bench(switch_torus(1, 5));
  bool has_swept = false;
  bench.fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message&) {
    // The lanes are asked for after the tables. The ring then opens, and the new tables have no cycle.
    if (request.mad.get(Mad::mad_class) == MadClass::sa && !std::exchange(has_swept, true)) {
      bench.fabric.unlink(bench.port("s2", 2));
    }
    return true;
  };
  EXPECT_THAT(kinds_in(judge(bench)), IsEmpty());
  EXPECT_TRUE(has_swept);
}

TEST(CreditLoops, StayPossibleWhereSomeSlsAreUnknown) {
  SimBench bench(switch_torus(1, 5));
  Snapshot snapshot = read_tables(bench);
  auto& sls = snapshot.tables.value().lanes.value().path_sls;
  sls.erase(sls.begin());
  for (SwitchTables& tables : snapshot.tables.value().switches) tables.multicast.blocks.clear();
  const JudgedRoutes report = judge_routes(snapshot);
  EXPECT_THAT(report.verdict.unchecked.at(0).message, HasSubstr("virtual lanes"));
}

TEST(Multicast, BrokenTreesAreNamedByTheirCause) {
  const auto problem_with = [](const std::vector<unsigned>& masks, bool cut = false) {
    SimBench bench(switch_torus(1, 3));
    for (NodeIndex node = 0; node < masks.size(); ++node)
      bench.fabric.routing().set_multicast(node, Lid{0xc021}, masks[node]);
    if (cut) bench.fabric.unlink({0, 2});
    std::string problems;
    for (const auto& finding : judge(bench).verdict.findings) {
      if (finding.kind == Kind::broken_multicast) problems += finding.message();
    }
    return problems;
  };
  constexpr unsigned previous = 1 << 1, next = 1 << 2, host = 1 << 5, all = previous | next | host;
  EXPECT_EQ(problem_with({host | next, host | previous}), "");
  EXPECT_THAT(problem_with({all, all, all}), HasSubstr("closes a cycle in multicast group 0xc021"));
  EXPECT_THAT(problem_with({host | next, host}), HasSubstr("\"s1\" port 1: only the far end"));
  EXPECT_THAT(problem_with({host, host | previous}), HasSubstr("\"s0\" port 2: only the far end"));
  EXPECT_THAT(problem_with({host, host}), HasSubstr("cut off"));
  EXPECT_THAT(problem_with({host | next, host | previous}, true), HasSubstr("\"s0\" port 2: its link is not Active"));
}

}  // namespace
}  // namespace ibx::routing
