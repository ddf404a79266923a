// Random fabrics with random faults: the result is the true graph, or it names what is missing.
#include "discovery_truth.h"
#include "report/failures.h"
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
    const Topology calm = discover(bench.engine);
    reorder_replies(bench.fabric, dice);
    bench.fabric.faults().loss = 0.02;
    bench.fabric.faults().busy = 0.03;
    bench.fabric.faults(any_node(bench.fabric.graph(), dice)).delay = dice.between(0, 900) * 1ms;
    const Topology found = discover(bench.engine);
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
    const Topology found = discover(bench.engine);
    EXPECT_THAT(cables_of(found.graph), IsSubsetOf(cables_of(truth)));
    expect_gaps_named(found, truth);
    for (const Failure& failure : found.failures) {
      EXPECT_NE(failure.kind, Failure::Kind::duplicate_guid) << describe(failure, found.graph, {});
    }
  });
}

// The nodes that the origin can reach over the graph's cables.
std::set<Guid> reachable_in(const Graph& graph) {
  std::set<Guid> guids;
  walk_breadth_first(graph, [&](const Arrival& arrival) { guids.insert(graph.node(arrival.at.node).guid()); });
  return guids;
}

bool route_crosses(const Graph& graph, const Route& route, const std::set<std::pair<Guid, PortNumber>>& ends) {
  PortRef at = graph.origin();
  for (const PortNumber port : route.ports()) {
    if (ends.contains({graph.node(at.node).guid(), port})) return true;
    at = graph.port({at.node, port}).peer.value();
  }
  return false;
}

// How many seeds got as far as each assertion.
struct Reached {
  unsigned link_named = 0, routed_round = 0, hung_named = 0;
};

// One cable changes as `change` says, and sometimes a host is hung as well. Only these two may be named.
void expect_only_the_guilty_named(Dice& dice, Reached& reached,
                                  const std::function<void(SimBench&, const Link&, Duration)>& change) {
  SimBench bench(dice.one_in(3) ? sim::fat_tree(4) : random_fabric(dice));
  const Graph before = bench.fabric.graph();
  if (before.links().empty()) return;
  bench.fabric.faults().latency = 5ms;
  reorder_replies(bench.fabric, dice);
  const Duration calm = discover(bench.engine).elapsed;
  const Link cable = dice.one_of(before.links());
  const NodeIndex hung = any_node(before, dice);
  const bool hangs = !before.node(hung).is_switch() && hung != before.origin().node;
  if (hangs) bench.fabric.silence(hung);
  change(bench, cable, calm * dice.between(0, 100) / 100);

  const Topology found = discover(bench.engine);
  expect_consistent(found);
  EXPECT_THAT(cables_of(found.graph), IsSubsetOf(cables_of(before)));
  Graph lasting = before;
  lasting.disconnect(cable.a);
  const std::set<Guid> never_cut_off = reachable_in(lasting);
  const std::set<std::pair<Guid, PortNumber>> ends{{before.node(cable.a.node).guid(), cable.a.port},
                                                   {before.node(cable.b.node).guid(), cable.b.port}};
  bool is_named = false;
  for (const Failure& failure : found.failures) {
    SCOPED_TRACE(describe(failure, found.graph, {}));
    const Guid near = found.graph.node(failure.behind.value().node).guid();
    if (failure.kind == Failure::Kind::link_changed) {
      EXPECT_TRUE(ends.contains({near, failure.behind->port}));
      is_named = true;
    } else if (failure.kind == Failure::Kind::unreachable) {
      EXPECT_TRUE(route_crosses(before, failure.route.value(), ends));
    } else {
      EXPECT_EQ(failure.kind, Failure::Kind::no_answer);
      EXPECT_TRUE(hangs && before.port({before.find(near).value(), failure.behind->port}).peer.value().node == hung);
      ++reached.hung_named;
    }
  }
  reached.link_named += is_named ? 1 : 0;
  for (const Guid guid : never_cut_off) {
    if (hangs && guid == before.node(hung).guid()) continue;
    const std::optional<NodeIndex> index = found.graph.find(guid);
    ASSERT_TRUE(index) << name_in_test(before.node(before.find(guid).value())) << " is lost";
    EXPECT_FALSE(found.graph.node(*index).description_unread);
    EXPECT_FALSE(is_named && route_crosses(found.graph, found.graph.node(*index).route, ends));
  }
  reached.routed_round += is_named && never_cut_off.size() == before.size() ? 1 : 0;
}

TEST(RandomDiscovery, ACableThatGoesIsNamedAndNoHealthyNodeIsAccusedOrLost) {
  Reached reached;
  for_each_seed(100, [&](Dice& dice) {
    expect_only_the_guilty_named(dice, reached, [](SimBench& bench, const Link& cable, Duration when) {
      bench.loop.after(when, [&bench, cable] { bench.fabric.unlink(cable.a); });
    });
  });
  EXPECT_GE(reached.link_named, 20);
  EXPECT_GE(reached.routed_round, 10);
  EXPECT_GE(reached.hung_named, 20);
}

TEST(RandomDiscovery, ACableThatComesOrIsAwayForAWhileHarmsNoNode) {
  Reached reached;
  for_each_seed(100, [&](Dice& dice) {
    expect_only_the_guilty_named(dice, reached, [&](SimBench& bench, const Link& cable, Duration when) {
      const Duration away = dice.one_in(3) ? Duration() : dice.between(1, 3000) * 1ms;
      bench.loop.after(away == Duration() ? away : when, [&bench, cable] { bench.fabric.unlink(cable.a); });
      bench.loop.after(when + away + 1us, [&bench, cable] { bench.fabric.link(cable.a, cable.b); });
    });
  });
  EXPECT_GE(reached.link_named, 5);
  EXPECT_GE(reached.hung_named, 20);
}

void flap(SimBench& bench, Dice& dice, const Link& cable, unsigned longest_ms) {
  if (bench.fabric.graph().port(cable.a).peer) {
    bench.fabric.unlink(cable.a);
  } else {
    bench.fabric.link(cable.a, cable.b);
  }
  bench.loop.after(dice.between(5, longest_ms) * 1ms, [=, &bench, &dice] { flap(bench, dice, cable, longest_ms); });
}

TEST(RandomDiscovery, ALinkThatFlapsHarmsNoNode) {
  Reached reached;
  for_each_seed(200, [&](Dice& dice) {
    expect_only_the_guilty_named(dice, reached, [&](SimBench& bench, const Link& cable, Duration when) {
      const unsigned longest_ms = dice.one_of(std::array{35U, 300U, 2000U});
      bench.loop.after(when / 2, [=, &bench, &dice] { flap(bench, dice, cable, longest_ms); });
    });
  });
  EXPECT_GE(reached.link_named, 5);
  EXPECT_GE(reached.routed_round, 3);
  EXPECT_GE(reached.hung_named, 30);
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
  unsigned judged = 0;
  for_each_seed(80, [&](Dice& dice) {
    SimBench bench(random_fabric(dice));
    const Graph& truth = bench.fabric.graph();
    // A twin that differs in type or size gives itself away at once, so these do not.
    std::vector<std::pair<NodeIndex, NodeIndex>> pairs;
    for (NodeIndex one = 0; one < truth.size(); ++one) {
      for (NodeIndex other = 0; other < one; ++other) {
        const Node &a = truth.node(one), &b = truth.node(other);
        if (a.is_switch() && b.is_switch() && a.port_count() == b.port_count()) pairs.emplace_back(one, other);
      }
    }
    if (pairs.empty()) return;
    const NodeIndex original = dice.one_of(pairs).first;
    std::erase_if(pairs, [&](const auto& pair) { return pair.first != original; });
    const NodeIndex twin = dice.one_of(pairs).second;
    reorder_replies(bench.fabric, dice);
    tamper_with<NodeInfo>(bench.fabric, [&](const sim::Delivery& request, NodeInfo& info) {
      if (request.at.node == twin) info.set(NodeInfo::guid, truth.node(original).guid());
    });
    const Topology found = discover(bench.engine);
    expect_consistent(found);
    if (cabled_alike(truth.node(original), truth.node(twin))) return;
    EXPECT_THAT(messages_of(found), testing::Contains(testing::HasSubstr("duplicate GUID")));
    ++judged;
  });
  EXPECT_GE(judged, 30);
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
    const Topology found = discover(bench.engine);
    expect_consistent(found);
    EXPECT_LE(found.graph.size(), truth.size());
  });
}

TEST(RandomDiscovery, AnEndlessSupplyOfGuidsEndsAtTheLimit) {
  SimBench bench(switch_torus(2, 2));
  uint64_t next_guid = 1;
  tamper_with<NodeInfo>(bench.fabric,
                        [&](const sim::Delivery&, NodeInfo& info) { info.set(NodeInfo::guid, Guid{next_guid++}); });
  const Topology found = discover(bench.engine, {.node_limit = 300});
  EXPECT_EQ(found.graph.size(), 300);
  EXPECT_THAT(messages_of(found), testing::ElementsAre(testing::HasSubstr("past the limit of 300 nodes")));
}

}  // namespace
}  // namespace ibx
