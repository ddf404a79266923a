#include <gtest/gtest.h>

#include <random>

#include "collect/watch.h"
#include "sim/builder.h"
#include "sim/management_agent.h"
#include "sim/xdr.h"
#include "support/counter_bench.h"
#include "support/random_fabric.h"
#include "trace/live_reader.h"
#include "trace_report/output.h"

namespace ibx::trace {
namespace {

using routing::PathEnd;

// "a" and "b" have two adapters, "c" has one. Each mlx5_0 is on "left", and each mlx5_1 on "right".
Graph two_rails() {
  sim::Builder builder;
  const NodeIndex left = builder.add_switch("left"), right = builder.add_switch("right");
  builder.add_host("admin mlx5_0", {left, 1});
  builder.add_host("a mlx5_0", {left, 2});
  builder.add_host("b mlx5_1", {right, 3});
  builder.add_host("a mlx5_1", {right, 2});
  builder.add_host("b mlx5_0", {left, 3});
  builder.add_host("c mlx5_0", {right, 4});
  builder.connect({left, 8}, {right, 8});
  return builder.take();
}

struct TraceBench : CounterBench {
  explicit TraceBench(Graph graph = two_rails()) : CounterBench(std::move(graph)) {}

  // `meanwhile` runs between two readings of the counters.
  const TraceReport& trace(const std::vector<std::string>& words, const std::function<void()>& meanwhile = {}) {
    snapshot = take_snapshot(engine, {});
    LiveReader reader(engine, snapshot, {});
    Selection selection = reader.find_hosts(words, {}).value();
    Survey survey = reader.read_routes(selection.hosts);
    reader.read_counters(survey, selection.hosts);
    if (meanwhile) {
      earlier = snapshot;
      meanwhile();
      reader.read_counters(survey, selection.hosts);
    }
    report.emplace(snapshot, std::move(selection), std::move(survey), criteria,
                   check::RunFacts{meanwhile ? &earlier : nullptr});
    report->set_verdict(conclude(report->examination()));
    return *report;
  }

  [[nodiscard]] std::vector<std::string> ends() const {
    std::vector<std::string> all;
    for (const TracedPath& traced : report.value().survey().paths) {
      all.push_back(report->end_at(traced.from).name.value() + ">" + report->destination_of(traced).name.value());
    }
    return all;
  }

  [[nodiscard]] std::string text() const {
    Output out;
    write_text(out, report.value());
    return out.text();
  }

  Snapshot snapshot, earlier;
  check::Criteria criteria;
  std::optional<TraceReport> report;
};

TEST(Trace, ARailThatIsDownIsAFindingAndNoOtherStandsInForIt) {
  sim::Builder builder;
  const NodeIndex spine = builder.add_switch("spine");
  for (const PortNumber rail : {1, 2}) {
    const NodeIndex leaf = builder.add_switch(fmt::format("leaf{}", rail));
    for (const PortNumber host : {1, 2, 3}) builder.add_host(fmt::format("gpu{} HCA-{}", host, rail), {leaf, host});
    builder.connect({leaf, 8}, {spine, rail});
  }
  TraceBench bench(builder.take());
  bench.fabric.unlink(bench.port("leaf2", 2));
  const TraceReport& report = bench.trace({"gpu1", "gpu2"});
  EXPECT_EQ(bench.ends(), (std::vector<std::string>{"gpu1 HCA-1>gpu2 HCA-1", "gpu2 HCA-1>gpu1 HCA-1"}));
  ASSERT_EQ(report.verdict().findings.size(), 1U);
  EXPECT_EQ(report.verdict().findings[0].kind, check::Kind::missing_adapter);
}

TEST(Trace, FollowsEachPlaneThatBothEndsHave) {
  TraceBench bench(sim::xdr_graph());
  bench.fabric.unlink(bench.port("gpu05 mlx5_0", 1));
  bench.fabric.routing().set_exit(bench.node("MF0;leaf1:Q3400_RA/U3"), bench.lid("gpu05 mlx5_0"), no_route);
  const TraceReport& report = bench.trace({"gpu01 mlx5_0", "gpu05 mlx5_0"});
  EXPECT_EQ(report.survey().routes, 6U);
  EXPECT_EQ(report.survey().delivered, 5U);
  std::vector<check::Kind> kinds;
  for (const check::Finding& finding : report.verdict().findings) kinds.push_back(finding.kind);
  EXPECT_EQ(kinds, (std::vector{check::Kind::dead_end, check::Kind::narrow_link}));
}

TEST(Trace, AccusesNoTableThatPrivateOnesMayOverride) {
  TraceBench bench(switch_torus(1, 5));
  for (NodeIndex node = 0; node < 5; ++node) bench.fabric.enable_adaptive_routing(node);
  bench.fabric.routing().set_exit(bench.node("s1"), bench.lid("s3"), no_route);
  const TraceReport& report = bench.trace({"s1", "s3"});
  for (const TracedPath& traced : report.survey().paths) EXPECT_EQ(traced.path.end, PathEnd::private_table);
  EXPECT_TRUE(report.verdict().findings.empty());
  EXPECT_FALSE(report.verdict().unchecked.empty());
}

TEST(Trace, PairsAdaptersByName) {
  TraceBench bench;
  bench.trace({"a", "b"});
  EXPECT_EQ(bench.ends(), (std::vector<std::string>{"a mlx5_0>b mlx5_0", "b mlx5_0>a mlx5_0", "a mlx5_1>b mlx5_1",
                                                    "b mlx5_1>a mlx5_1"}));
  EXPECT_EQ(bench.trace({"a", "c"}).survey().delivered, 4U);
  EXPECT_EQ(bench.trace({"a mlx5_1", "c"}).survey().routes, 2U);
}

TEST(Trace, KeepsTheRailOfASilentAdapter) {
  TraceBench bench;
  bench.fabric.silence(bench.node("b mlx5_1"));
  const TraceReport& report = bench.trace({"a", "b"});
  EXPECT_EQ(report.survey().routes, 4U);
  ASSERT_EQ(report.verdict().findings.size(), 1U);
  EXPECT_EQ(report.verdict().findings[0].kind, check::Kind::silent_node);
  EXPECT_TRUE(bench.trace({"admin", "c"}).verdict().findings.empty());
}

TEST(Trace, NeedsAFullMemberInACommonPartition) {
  TraceBench bench;
  const auto end_with = [&](std::vector<uint16_t> own, std::vector<uint16_t> far) {
    sim::set_pkeys(bench.fabric, bench.port("a mlx5_0", 1), own);
    sim::set_pkeys(bench.fabric, bench.port("c", 1), far);
    return bench.trace({"a mlx5_0", "c"}).survey().paths.at(0).path.end;
  };
  EXPECT_EQ(end_with({0x7fff, 0x8005}, {0x7fff, 0, 0x0005}), PathEnd::delivered);
  EXPECT_EQ(end_with({0x7fff}, {0x7fff}), PathEnd::no_partition);
  EXPECT_EQ(end_with({0x8000, 0x8001}, {0x8000, 0x8002}), PathEnd::no_partition);
  EXPECT_NE(bench.text().find("no partition in common"), std::string::npos);
  EXPECT_EQ(bench.report->verdict().findings.size(), 1U);
}

TEST(Trace, SaysThatAdaptiveRoutingHasOtherPaths) {
  TraceBench bench;
  bench.fabric.enable_adaptive_routing(bench.node("right"));
  EXPECT_TRUE(bench.trace({"admin", "a mlx5_0"}).notes().empty());
  bench.trace({"admin", "c"});
  EXPECT_NE(bench.text().find("adaptive routing is on at \"right\", so the table shows only one"), std::string::npos);
}

// "g00" to "g39" have eight rails. Each rail has two leaves, and every leaf has a cable to "spine0" to "spine2".
Graph eight_rails() {
  sim::Builder builder;
  std::vector<NodeIndex> spines;
  for (int spine = 0; spine < 3; ++spine) spines.push_back(builder.add_switch(fmt::format("spine{}", spine), 16));
  for (PortNumber number = 0; number < 16; ++number) {
    const NodeIndex leaf = builder.add_switch(fmt::format("leaf{}", number), 23);
    for (PortNumber host = 0; host < 20; ++host) {
      builder.add_host(fmt::format("g{:02} mlx5_{}", 20 * (number % 2) + host, number / 2),
                       {leaf, static_cast<PortNumber>(host + 1)});
    }
    for (PortNumber spine = 0; spine < 3; ++spine)
      builder.connect({leaf, static_cast<PortNumber>(21 + spine)},
                      {spines[spine], static_cast<PortNumber>(number + 1)});
  }
  return builder.take();
}

TEST(Trace, EightHealthyRailsFitOnOneScreen) {
  TraceBench bench(eight_rails());
  EXPECT_EQ(bench.trace({"g00", "g20"}).survey().routes, 16);
  EXPECT_LT(std::ranges::count(bench.text(), '\n'), 24);
  EXPECT_NE(bench.text().find("mlx5_7"), std::string::npos);
}

TEST(Trace, AdaptiveRoutingBringsInEveryShortestPathAndNoOther) {
  TraceBench bench(eight_rails());
  const auto troubled = [&bench] { return bench.trace({"g00 mlx5_0", "g20 mlx5_0"}).troubled_links().size(); };
  for (const char* spine : {"spine0", "spine1", "spine2"}) {
    for (PortNumber port = 1; port <= 2; ++port) bench.set(spine, port, Counter::symbol_errors, 500);
  }
  bench.set("spine0", 3, Counter::symbol_errors, 500);
  EXPECT_LE(troubled(), 4);
  for (const char* leaf : {"leaf0", "leaf1"}) bench.fabric.enable_adaptive_routing(bench.node(leaf));
  EXPECT_EQ(troubled(), 6);
  EXPECT_EQ(bench.report->cable_count(), 8);
}

TEST(Trace, AJobsRoutesAreAllCountedBeyondThePathsThatAreKept) {
  TraceBench bench(eight_rails());
  bench.set("leaf3", 5, Counter::symbol_errors, 500);
  const TraceReport& report = bench.trace({"g[00-39]"});
  std::map<PortRef, size_t> one_by_one;
  for_each_route(report.selection().hosts, [&](const RouteEnd& from, const RouteEnd&, Lid lid) {
    const routing::Path path = routing::follow_tables(bench.snapshot.graph(), *bench.snapshot.tables, *from.port, lid);
    for (const routing::Hop& hop : path.hops) ++one_by_one[hop.from];
  });
  EXPECT_EQ(report.survey().delivered, 40 * 39 * 8);
  EXPECT_TRUE(report.survey().routes_by_exit == one_by_one);
  EXPECT_EQ(report.troubled_links().size(), 1);
  EXPECT_EQ(bench.text().find("spine"), std::string::npos);
}

TEST(Trace, RisingErrorsAreWorseThanOldOnes) {
  TraceBench bench;
  bench.set("left", 1, Counter::symbol_errors, 500);
  const TraceReport& report = bench.trace({"admin", "c"}, [&] { bench.set("right", 8, Counter::symbol_errors, 3); });
  const std::vector<HopFacts> hops = report.facts_of(report.survey().paths.at(0).path);
  EXPECT_EQ(worst_of(hops).value().index, 1U);
  EXPECT_EQ(hops[1].new_errors, 3U);
  EXPECT_EQ(hops[0].new_errors, 0U);
}

TEST(Trace, BlamesNoHopForTheErrorsOfAPortThatTookItsLid) {
  TraceBench bench;
  bench.set("b mlx5_1", 1, Counter::symbol_errors, 500);
  const auto lid_of = [&](std::string_view name) { return bench.fabric.graph().node(bench.node(name)).lid(1); };
  const Lid traced = lid_of("c"), other = lid_of("b mlx5_1");
  const TraceReport& report = bench.trace({"admin", "c"}, [&] {
    bench.fabric.set_lid(bench.port("c", 1), other);
    bench.fabric.set_lid(bench.port("b mlx5_1", 1), traced);
  });
  EXPECT_TRUE(report.verdict().findings.empty());
  EXPECT_FALSE(report.verdict().unchecked.empty());
  EXPECT_EQ(report.facts_of(report.survey().paths.at(0).path).back().errors(), std::nullopt);
}

TEST(Trace, AnEntryThatIsMendedMeanwhileIsNoDeadEnd) {
  TraceBench bench;
  const NodeIndex right = bench.node("right");
  bench.fabric.routing().set_exit(right, bench.lid("c"), no_route);
  EXPECT_EQ(bench.trace({"admin", "c"}).survey().paths.at(0).path.end, PathEnd::no_entry);
  bench.fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message& /*reply*/) {
    if (request.at.node == right && request.mad.get(Mad::attribute) == LinearForwardingBlock::id) {
      bench.fabric.routing().set_exit(right, bench.lid("c"), 4);
    }
    return true;
  };
  EXPECT_EQ(bench.trace({"admin", "c"}).survey().delivered, 2U);
}

TEST(Trace, AgreesWithTheFabricOnSpoiltTables) {
  std::mt19937 random(1);
  for (int round = 0; round < 10; ++round) {
    SimBench bench;
    const Graph& truth = bench.fabric.graph();
    std::vector<PortRef> hosts, switches;
    for (const PortRef end : truth.end_ports()) (end.port == 0 ? switches : hosts).push_back(end);
    for (int entry = 0; entry < 30; ++entry) {
      bench.fabric.routing().set_exit(switches[random() % switches.size()].node,
                                      bench.fabric.lid(hosts[random() % hosts.size()]), random() % 6);
    }
    Snapshot snapshot = take_snapshot(bench.engine, {});
    LiveReader reader(bench.engine, snapshot, {});
    const Survey survey = reader.read_routes(reader.find_hosts(std::vector<std::string>{"node*"}, {}).value().hosts);
    const auto in_truth = [&](PortRef port) {
      return PortRef{truth.find(snapshot.graph().node(port.node).guid()).value(), port.port};
    };
    EXPECT_EQ(survey.routes, 240U);
    EXPECT_LT(survey.delivered, survey.routes);
    for (const TracedPath& traced : survey.paths) {
      EXPECT_EQ(traced.path.end == PathEnd::delivered,
                bench.fabric.routing().path(in_truth(traced.from), in_truth(traced.to.value())).has_value());
    }
  }
}

}  // namespace
}  // namespace ibx::trace
