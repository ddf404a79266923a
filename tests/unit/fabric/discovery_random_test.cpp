// Random fabrics with random faults: the result is the true graph, or it names what is missing.
#include "discovery_truth.h"
#include "support/random_fabric.h"

namespace ibx {
namespace {

using namespace std::chrono_literals;
using testing::IsSubsetOf;

void reorder_replies(sim::Fabric& fabric, Dice& dice) {
  fabric.faults().random_state = dice.between(1, 1'000'000);
  fabric.faults().jitter = dice.between(0, 3) * dice.between(0, 10) * 1ms;
}

NodeIndex any_node(const Graph& graph, Dice& dice) { return dice.between(0, graph.size() - 1); }

// Lets `lie` change each reply that holds this attribute.
template <typename Attribute>
void tamper_with(sim::Fabric& fabric, const std::function<void(const sim::Delivery&, Attribute&)>& lie) {
  fabric.faults().tamper = [lie](const sim::Delivery& request, sim::Message& message) {
    if (request.mad.get(Mad::attribute) != Attribute::id) return true;
    Mad reply = Mad::from(message);
    auto attribute = Attribute::from(reply.get_bytes(Mad::smp_data));
    lie(request, attribute);
    message = sim::message_of(reply.set_bytes(Mad::smp_data, attribute.bytes));
    return true;
  };
}

TEST(RandomDiscovery, MildFaultsChangeNothing) {
  for_each_seed(40, [](Dice& dice) {
    SimBench bench(random_fabric(dice), {.managed = dice.one_in(2)});
    const Discovery calm = discover(bench.engine);
    reorder_replies(bench.fabric, dice);
    bench.fabric.faults().loss = 0.02;
    bench.fabric.faults().busy = 0.03;
    bench.fabric.faults(any_node(bench.fabric.graph(), dice)).delay = dice.between(0, 900) * 1ms;
    const Discovery found = discover(bench.engine);
    expect_whole(found, bench.fabric.graph());
    for (NodeIndex index = 0; index < std::min(found.graph.size(), calm.graph.size()); ++index) {
      EXPECT_EQ(found.graph.node(index).info, calm.graph.node(index).info);
      EXPECT_EQ(found.graph.node(index).route, calm.graph.node(index).route);
    }
  });
}

TEST(RandomDiscovery, WhatHeavyLossAndSilenceHideIsNamed) {
  for_each_seed(60, [](Dice& dice) {
    SimBench bench(random_fabric(dice));
    const Graph& truth = bench.fabric.graph();
    reorder_replies(bench.fabric, dice);
    bench.fabric.faults().loss = dice.between(0, 7) / 10.0;
    bench.fabric.faults().busy = dice.between(0, 6) / 10.0;
    constexpr std::array<std::optional<uint16_t>, 4> ignored{std::nullopt, NodeInfo::id, PortInfo::id, SwitchInfo::id};
    for (unsigned count = dice.between(0, 2); count > 0; --count) {
      bench.fabric.silence(any_node(truth, dice), {.attribute = dice.one_of(ignored)});
    }
    const Discovery found = discover(bench.engine);
    EXPECT_THAT(cables_of(found.graph), IsSubsetOf(cables_of(truth)));
    expect_gaps_named(found, truth);
    for (const DiscoveryFailure& failure : found.failures) {
      EXPECT_NE(failure.kind, DiscoveryFailure::Kind::duplicate_guid) << describe(failure, found.graph, name_in_test);
    }
  });
}

TEST(RandomDiscovery, CablesThatComeAndGoInMidSweepAreNotTakenForDuplicates) {
  for_each_seed(60, [](Dice& dice) {
    SimBench bench(random_fabric(dice));
    const Graph before = bench.fabric.graph();
    if (before.links().empty()) return;
    bench.fabric.faults().latency = 5ms;
    reorder_replies(bench.fabric, dice);
    const Link cable = dice.one_of(before.links());
    const bool comes = dice.one_in(2);
    if (comes) bench.fabric.unlink(cable.a);
    const Graph without = [&] {
      Graph lasting = before;
      lasting.disconnect(cable.a);
      return lasting;
    }();
    Timer change(bench.loop);
    change.start_after(dice.between(0, 150) * 1ms,
                       [&] { comes ? bench.fabric.link(cable.a, cable.b) : bench.fabric.unlink(cable.a); });
    const Discovery found = discover(bench.engine);
    EXPECT_THAT(cables_of(found.graph), IsSubsetOf(cables_of(before)));
    expect_gaps_named(found, without);
    for (const DiscoveryFailure& failure : found.failures) {
      EXPECT_NE(failure.kind, DiscoveryFailure::Kind::duplicate_guid) << describe(failure, found.graph, name_in_test);
    }
  });
}

TEST(RandomDiscovery, CablesThatMoveInMidSweepLeaveAConsistentGraph) {
  for_each_seed(40, [](Dice& dice) {
    SimBench bench(random_fabric(dice));
    if (bench.fabric.graph().links().size() < 2) return;
    bench.fabric.faults().latency = 5ms;
    reorder_replies(bench.fabric, dice);
    const auto cross_two_cables = [&] {
      const Link one = dice.one_of(bench.fabric.graph().links());
      bench.fabric.unlink(one.a);
      const Link other = dice.one_of(bench.fabric.graph().links());
      bench.fabric.unlink(other.a);
      bench.fabric.link(one.a, other.b);
      bench.fabric.link(other.a, one.b);
    };
    for (unsigned count = 0; count < 3; ++count) bench.loop.after(dice.between(0, 200) * 1ms, cross_two_cables);
    expect_consistent(discover(bench.engine));
  });
}

// The blind spot of a tour: both twins have a cable between the same two port numbers.
bool cabled_alike(const Node& one, const Node& other) {
  for (PortNumber port = 1; port <= std::min(one.port_count(), other.port_count()); ++port) {
    const auto first = one.ports[port].peer, second = other.ports[port].peer;
    if (first && second && first->port == second->port) return true;
  }
  return false;
}

TEST(RandomDiscovery, ADuplicateSwitchGuidIsNoticed) {
  for_each_seed(80, [](Dice& dice) {
    SimBench bench(random_fabric(dice));
    const Graph& truth = bench.fabric.graph();
    const NodeIndex original = any_node(truth, dice);
    // A twin that differs in type or size gives itself away at once, so look for one that does not.
    NodeIndex twin = any_node(truth, dice);
    for (unsigned tries = 0; tries < 30; ++tries) {
      if (twin != original && truth.node(twin).port_count() == truth.node(original).port_count()) break;
      twin = any_node(truth, dice);
    }
    if (original == twin || !truth.node(twin).is_switch()) return;
    reorder_replies(bench.fabric, dice);
    tamper_with<NodeInfo>(bench.fabric, [&](const sim::Delivery& request, NodeInfo& info) {
      if (request.at.node == twin) info.set(NodeInfo::guid, truth.node(original).guid());
    });
    const Discovery found = discover(bench.engine);
    expect_consistent(found);
    if (cabled_alike(truth.node(original), truth.node(twin))) return;
    EXPECT_THAT(messages_of(found), testing::Contains(testing::HasSubstr("duplicate GUID")));
  });
}

TEST(RandomDiscovery, NodesThatLieCannotBreakIt) {
  for_each_seed(60, [](Dice& dice) {
    SimBench bench(random_fabric(dice));
    const Graph& truth = bench.fabric.graph();
    reorder_replies(bench.fabric, dice);
    const unsigned honesty = dice.between(2, 12);
    tamper_with<NodeInfo>(bench.fabric, [&](const sim::Delivery&, NodeInfo& info) {
      if (dice.one_in(honesty)) info.set(NodeInfo::local_port, dice.between(0, 10));
      if (dice.one_in(honesty)) info.set(NodeInfo::port_count, dice.one_in(8) ? 255 : dice.between(0, 10));
      if (dice.one_in(honesty)) info.set(NodeInfo::type, static_cast<NodeType>(dice.between(0, 4)));
      if (dice.one_in(honesty)) info.set(NodeInfo::guid, truth.node(any_node(truth, dice)).guid());
    });
    const Discovery found = discover(bench.engine);
    expect_consistent(found);
    EXPECT_LE(found.graph.size(), truth.size());
  });
}

TEST(RandomDiscovery, AnEndlessSupplyOfGuidsEndsAtTheLimit) {
  SimBench bench(switch_torus(2, 2));
  uint64_t next_guid = 1;
  tamper_with<NodeInfo>(bench.fabric,
                        [&](const sim::Delivery&, NodeInfo& info) { info.set(NodeInfo::guid, Guid{next_guid++}); });
  const Discovery found = discover(bench.engine, {.node_limit = 300});
  EXPECT_EQ(found.graph.size(), 300);
  EXPECT_THAT(messages_of(found), testing::ElementsAre(testing::HasSubstr("past the limit of 300 nodes")));
}

}  // namespace
}  // namespace ibx
