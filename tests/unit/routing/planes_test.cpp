#include <gmock/gmock.h>

#include "collect/watch.h"
#include "routing/private_tables.h"
#include "routing/route_survey.h"
#include "sim/xdr.h"
#include "support/random_fabric.h"
#include "support/sim_bench.h"

namespace ibx::routing {
namespace {

struct Surveyed {
  explicit Surveyed(SimBench& bench) : snapshot(take_snapshot(bench.engine, {{.tables = TableParts::all()}})) {}

  Snapshot snapshot;
  RouteSurvey survey{snapshot.graph(), snapshot.tables.value()};
  const UnicastSurvey& unicast = survey.unicast;
};

constexpr uint64_t xdr_host_ports = 16;

TEST(RoutesOnPlanes, CountEachPairOnceAndGiveEachPlaneItsOwnTree) {
  SimBench bench(sim::xdr_graph());
  bench.fabric.unlink(bench.port("gpu03 mlx5_0", 1));
  const Surveyed read(bench);
  EXPECT_EQ(read.unicast.host_pairs.all, xdr_host_ports * (xdr_host_ports - 1));
  EXPECT_EQ(read.unicast.host_pairs.unreachable + read.unicast.host_pairs.unknown, 0U);
  EXPECT_EQ(read.unicast.switch_pairs.unreachable + read.unicast.switch_pairs.unknown, 0U);
  EXPECT_TRUE(read.unicast.faults.empty() && read.survey.multicast.faults.empty() && read.survey.cycles.loops.empty());
  EXPECT_EQ(read.survey.multicast.groups, 1U);
}

TEST(RoutesOnPlanes, ThatFailOnAnyPlaneAreUnreachable) {
  SimBench bench(sim::xdr_graph());
  size_t spoilt = 0;
  for (const std::string_view chip : {"MF0;leaf2:Q3400_RA/U3", "MF0;leaf2:Q3400_RA/U4"}) {
    bench.fabric.routing().set_exit(bench.node(chip), bench.lid("gpu05 mlx5_0"), no_route);
    const Surveyed read(bench);
    EXPECT_EQ(read.unicast.host_pairs.unreachable, 4U);
    ASSERT_EQ(read.unicast.faults.size(), ++spoilt);
    EXPECT_EQ(read.snapshot.graph().node(read.unicast.faults.back().at.node).description.text(), chip);
  }
}

// Three groups of a leaf and a spine, whose spines are cabled to each other.
Graph dragonfly() {
  sim::Builder builder;
  std::vector<NodeIndex> spines;
  for (unsigned group = 0; group < 3; ++group) {
    const NodeIndex leaf = builder.add_switch(fmt::format("leaf{}", group));
    spines.push_back(builder.add_switch(fmt::format("spine{}", group)));
    builder.add_host(fmt::format("host{}", group), {leaf, 1});
    builder.connect({leaf, 2}, {spines.back(), 1});
  }
  for (unsigned group = 0; group < 3; ++group) builder.connect({spines[group], 2}, {spines[(group + 1) % 3], 3});
  return builder.take();
}

TEST(PrivateTables, AreNeededWhereTheFabricIsNoTree) {
  EXPECT_TRUE(needs_private_tables(dragonfly()));
  EXPECT_TRUE(needs_private_tables(switch_torus(3, 3)));
  EXPECT_FALSE(needs_private_tables(switch_chain(3)));
  EXPECT_FALSE(needs_private_tables(sim::xdr_graph()));
  SimBench tree;
  tree.fabric.unlink(tree.port("leaf1-0", 1));
  tree.fabric.unlink(tree.port("leaf2-0", 1));
  tree.fabric.link(tree.port("leaf1-0", 1), tree.port("leaf2-0", 1));
  EXPECT_FALSE(needs_private_tables(tree.fabric.graph()));
}

TEST(PrivateTables, MakeDeadEndsAndCreditLoopsUnknown) {
  for (const bool is_adaptive : {false, true}) {
    SimBench bench(switch_torus(1, 5));
    bench.fabric.routing().set_exit(bench.node("s1"), bench.lid("s3"), no_route);
    bench.fabric.routing().set_exit(bench.node("s0"), bench.lid("s1"), no_route);
    for (NodeIndex node = 0; is_adaptive && node < 5; ++node) bench.fabric.enable_adaptive_routing(node);
    const Surveyed read(bench);
    EXPECT_EQ(read.unicast.faults.empty(), is_adaptive);
    EXPECT_EQ(read.survey.cycles.loops.empty(), is_adaptive);
    EXPECT_EQ(read.unicast.host_pairs.unknown, is_adaptive ? read.unicast.host_pairs.all : 0);
  }
}

}  // namespace
}  // namespace ibx::routing
