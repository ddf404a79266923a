#include "collect/sa_topology.h"

#include "collect/watch.h"
#include "discovery_truth.h"
#include "sim/subnet_administrator.h"
#include "support/random_fabric.h"

namespace ibx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const DiscoveryOptions from_sa{.ask_for_fdr10 = false, .source = Source::subnet_administrator};

struct SaTopology : testing::Test, SimBench {
  SaTables tables() {
    SaClient sa(engine);
    return {sa.fetch_table<NodeRecord>({}).value(), sa.fetch_table<PortInfoRecord>({}).value(),
            sa.fetch_table<LinkRecord>({}).value(), sa.fetch_table<SwitchInfoRecord>({}).value()};
  }
  Topology joined(const SaTables& given) { return topology_from(given, engine.port(), from_sa); }
  [[nodiscard]] PortRef last_host() const {
    NodeIndex index = fabric.graph().size() - 1;
    while (fabric.graph().node(index).is_switch()) --index;
    return {index, 1};
  }
};

TEST_F(SaTopology, TakesFourRequestsAndNoSmp) {
  const Topology found = find_topology(engine, from_sa);
  expect_whole(found, fabric.graph());
  EXPECT_EQ(found.mads_sent, 4);
  EXPECT_EQ(fabric.tally().smps, 0);
  EXPECT_FALSE(found.has_routes());
}

TEST(SaTopologyAtRandom, HasTheCablesAndOrderOfAWalk) {
  for_each_seed(30, [](Dice& dice) {
    SimBench bench(random_fabric(dice), {.lmc = static_cast<uint8_t>(dice.between(0, 2))});
    const Topology walked = discover(bench.engine, {.ask_for_fdr10 = false});
    const Topology told = find_topology(bench.engine, from_sa);
    EXPECT_THAT(messages_of(told), testing::IsEmpty());
    ASSERT_EQ(cables_of(told.graph), cables_of(walked.graph));
    EXPECT_EQ(told.graph.origin(), walked.graph.origin());
    for (NodeIndex index = 0; index < walked.graph.size(); ++index) {
      EXPECT_EQ(told.graph.node(index).info, walked.graph.node(index).info);
    }
  });
}

TEST_F(SaTopology, SaysWhyThereIsNone) {
  fabric.agent<sim::SubnetAdministrator>()->set_quiet(true);
  const Topology found = find_topology(engine, from_sa);
  EXPECT_EQ(found.graph.size(), 0);
  EXPECT_THAT(messages_of(found), ElementsAre(HasSubstr("the SM may have stopped")));
}

TEST_F(SaTopology, GivesTheKeyAndKeepsNone) {
  fabric.agent<sim::SubnetAdministrator>()->set_key(7);
  fabric.set_m_key(last_host(), 0x1234, 2);
  DiscoveryOptions options = from_sa;
  options.sa.sm_key = 7;
  const Topology found = find_topology(engine, options);
  expect_whole(found, fabric.graph());
  for (const PortRef end : found.graph.end_ports()) EXPECT_EQ(found.graph.port(end).info->get(PortInfo::m_key), 0);
  options.sa.sm_key = 8;
  EXPECT_THAT(messages_of(find_topology(engine, options)), ElementsAre(HasSubstr("SM_Key may be wrong")));
}

TEST_F(SaTopology, AWithheldNodeIsUnknownAndNotSilent) {
  SaTables given = tables();
  const Lid hidden = fabric.lid(last_host());
  std::erase_if(given.nodes, [&](const auto& one) { return one.get(NodeRecord::lid) == hidden; });
  std::erase_if(given.ports, [&](const auto& one) { return one.get(PortInfoRecord::lid) == hidden; });
  std::erase_if(given.links, [&](const auto& one) {
    return one.get(LinkRecord::from_lid) == hidden || one.get(LinkRecord::to_lid) == hidden;
  });
  const Topology found = joined(given);
  ASSERT_THAT(messages_of(found), ElementsAre(HasSubstr("the SA does not tell its far end")));
  EXPECT_EQ(found.failures[0].kind, Failure::Kind::unreachable);
}

TEST_F(SaTopology, CountsRecordsThatMakeNoSense) {
  SaTables given = tables();
  given.links.push_back(LinkRecord(given.links[0]).set(LinkRecord::to_port, 200));
  given.links.push_back(LinkRecord(given.links[0]).set(LinkRecord::to_lid, Lid{999}));
  given.nodes.push_back(NodeRecord(given.nodes[0]).set(NodeRecord::type, NodeType{9}));
  const Topology found = joined(given);
  EXPECT_EQ(cables_of(found.graph), cables_of(fabric.graph()));
  EXPECT_THAT(messages_of(found),
              testing::UnorderedElementsAre(HasSubstr("not at that LID"), HasSubstr("LID 999"), HasSubstr("type")));
}

TEST_F(SaTopology, SurvivesDamagedTables) {
  const SaTables whole = tables();
  for_each_seed(100, [&](Dice& dice) {
    SaTables given = whole;
    const auto damage = [&](auto& table) {
      for (int times = 0; times < 8; ++times) {
        auto& bytes = table[dice.between(0, table.size() - 1)].bytes;
        bytes[dice.between(0, std::min<size_t>(bytes.size(), 44) - 1)] = dice.between(0, 6);
      }
    };
    damage(given.nodes);
    damage(given.ports);
    damage(given.links);
    const Topology found = joined(given);
    for (const auto& [a, b] : found.graph.links()) EXPECT_EQ(found.graph.port(b).peer, a);
    if (found.graph.links().size() < fabric.graph().links().size()) {
      EXPECT_FALSE(messages_of(found).empty());
    }
  });
}

TEST_F(SaTopology, AsksAgainWhenTablesDisagree) {
  bool is_first = true;
  fabric.faults().tamper = [&](const sim::Delivery&, sim::Message& reply) {
    // The first table to come is of the nodes; its first record gets another LID.
    if (std::exchange(is_first, false)) reply[56] = 0x20;
    return true;
  };
  const Topology found = find_topology(engine, from_sa);
  expect_whole(found, fabric.graph());
  EXPECT_EQ(found.mads_sent, 8);
}

TEST_F(SaTopology, StopsAtTheLimitOnNodes) {
  DiscoveryOptions options = from_sa;
  options.node_limit = 5;
  const Topology found = find_topology(engine, options);
  EXPECT_EQ(found.graph.size(), 5);
  EXPECT_THAT(messages_of(found), ElementsAre(HasSubstr("past the limit of 5 nodes")));
}

TEST_F(SaTopology, JoinsThePlanesOfAnEndPort) {
  SaTables given = tables();
  const Lid lid = fabric.lid(last_host());
  const PortRef leaf = *fabric.graph().port(last_host()).peer;
  for (NodeRecord& one : given.nodes) {
    if (one.get(NodeRecord::lid) == lid) one.set(NodeRecord::port_count, 2);
    if (one.get(NodeRecord::lid) == fabric.lid(leaf)) one.set(NodeRecord::port_count, 5);
  }
  const auto add_port = [&](Lid at, PortNumber number, PortRef like) {
    given.ports.emplace_back().set(PortInfoRecord::lid, at).set(PortInfoRecord::port, number);
    given.ports.back().set_part(PortInfoRecord::info, fabric.info(like));
  };
  add_port(lid, 2, last_host());
  add_port(fabric.lid(leaf), 5, leaf);
  given.links.emplace_back().set(LinkRecord::from_lid, lid).set(LinkRecord::from_port, 2);
  given.links.back().set(LinkRecord::to_lid, fabric.lid(leaf)).set(LinkRecord::to_port, 5);
  const Topology found = joined(given);
  EXPECT_THAT(messages_of(found), testing::IsEmpty());
  EXPECT_THAT(found.graph.node(LidIndex(found.graph).find(lid).value().node).planes(1), ElementsAre(1, 2));
}

TEST_F(SaTopology, AsksAgainWhoIsMaster) {
  unsigned asked = 0;
  fabric.faults().tamper = [&asked](const sim::Delivery& request, sim::Message&) {
    return request.mad.get(Mad::attribute) != SmInfoRecord::id || ++asked > 4;
  };
  const Snapshot snapshot = take_snapshot(engine, {{.managers = true}, {.source = Source::subnet_administrator}});
  EXPECT_EQ(std::ranges::count_if(snapshot.managers.value().all, &Manager::is_master), 1);
}

TEST_F(SaTopology, AHungNodeFailsItsCounterRead) {
  fabric.silence(last_host().node);
  const Snapshot snapshot = take_snapshot(engine, {{standard_counters, true}, from_sa});
  EXPECT_EQ(snapshot.graph().size(), fabric.graph().size());
  ASSERT_EQ(snapshot.failures().size(), 1);
  EXPECT_EQ(snapshot.failures()[0]->step, Failure::Step::counters);
  ASSERT_EQ(snapshot.managers->all.size(), 1);
  EXPECT_TRUE(snapshot.managers->all[0].is_master());
  EXPECT_EQ(fabric.tally().smps, 0);
}

TEST_F(SaTopology, ALongRunNoticesThatALidMoved) {
  Watch watch(engine, "sim", WatchOptions{{standard_counters}, from_sa}.for_long_runs());
  const auto update = [&] { wait_for<bool>(loop, [&](auto done) { watch.update([done] { done(true); }); }); };
  update();
  fabric.set_lid(last_host(), Lid{500});
  update();
  EXPECT_TRUE(watch.snapshot().complete());
  EXPECT_TRUE(LidIndex(watch.snapshot().graph()).find(Lid{500}));
}

}  // namespace
}  // namespace ibx
