#include "node/port_control.h"

#include <gmock/gmock.h>

#include "collect/discovery.h"
#include "node/port_plan.h"
#include "support/random_fabric.h"
#include "support/sim_bench.h"

namespace ibx {
namespace {

struct PortControlTest : testing::Test, SimBench {
  Result<PortChange> apply(std::string_view route, PortNumber number, PortAction action, bool force = false) {
    PortControl control = IBX_TRY(PortControl::reach(engine, parse_route(route).value(), number));
    IBX_TRY(control.check_has_link());
    if (action != PortAction::enable && !force) IBX_TRY(control.check_safe_to_take_down({}));
    return control.change(action);
  }
  void expect_refusal(const Result<PortChange>& change, const char* words) {
    ASSERT_FALSE(change);
    EXPECT_THAT(change.error().message, testing::HasSubstr(words));
  }
  [[nodiscard]] PhysicalState physical(std::string_view name, PortNumber number) const {
    return fabric.info(port(name, number)).get(PortInfo::physical_state);
  }
  void let_links_train() { loop.run_for(sim::Subnet::training_time); }
};

TEST_F(PortControlTest, DisableAndEnableLeaveEveryOtherFieldAlone) {
  const PortRef target = port("leaf0-0", 3);
  fabric.edit_info(target).set(PortInfo::head_of_queue_life, 7).set(PortInfo::neighbor_mtu, 3);
  const PortInfo original = fabric.info(target);

  EXPECT_EQ(apply("0,1", 3, PortAction::disable).value().after->physical_state, PhysicalState::disabled);
  let_links_train();
  EXPECT_FALSE(fabric.link_peer(target));
  EXPECT_TRUE(apply("0,1", 3, PortAction::enable).value().sent);
  let_links_train();
  EXPECT_EQ(fabric.info(target), original);
  EXPECT_EQ(fabric.tally().sets, 2);
}

TEST_F(PortControlTest, EnablingAWorkingPortSendsNothing) {
  EXPECT_FALSE(apply("0,1", 1, PortAction::enable).value().sent);
  EXPECT_EQ(fabric.tally().sets, 0);
}

TEST_F(PortControlTest, ResetTakesTheLinkDownAndItComesBack) {
  EXPECT_EQ(apply("0,1", 2, PortAction::reset).value().after->state, PortState::down);
  let_links_train();
  EXPECT_EQ(physical("leaf0-0", 2), PhysicalState::link_up);
}

TEST_F(PortControlTest, RefusesToCutItsRoute) {
  expect_refusal(apply("0", 1, PortAction::disable), "this host's way into the fabric");
  expect_refusal(apply("0,1", 1, PortAction::reset), "this host's way into the fabric");
  expect_refusal(apply("0,1,3", 1, PortAction::disable), "other end (-D 0,1 3)");
  // This route leaves leaf0-0 by port 3 and comes back by port 4.
  expect_refusal(apply("0,1,3,2,4,1", 3, PortAction::disable), "--force");
  expect_refusal(apply("0,1,3,2,4,1", 1, PortAction::disable), "--force");
  EXPECT_EQ(fabric.tally().sets, 0);
  EXPECT_TRUE(apply("0,1,3,2,4,1", 2, PortAction::disable));
}

TEST_F(PortControlTest, ForceCutsItAndSaysThatNothingConfirmedIt) {
  const PortChange change = apply("0,1,3", 1, PortAction::disable, true).value();
  EXPECT_TRUE(change.sent);
  EXPECT_FALSE(change.after);
  EXPECT_EQ(physical("agg0-0", 1), PhysicalState::disabled);
}

TEST_F(PortControlTest, AForcedResetIsSentOnceAndSeenToComeBack) {
  EXPECT_EQ(apply("0,1,3", 1, PortAction::reset, true).value().after->state, PortState::active);
  EXPECT_EQ(fabric.tally().sets, 1);
}

TEST_F(PortControlTest, AWrongKeyIsNotTakenForACutRoute) {
  fabric.set_m_key(port("agg0-0", 0), 5, 1);
  expect_refusal(apply("0,1,3", 1, PortAction::reset, true), "M_Key");
  expect_refusal(apply("0,1,3", 2, PortAction::disable), "M_Key");
}

TEST_F(PortControlTest, ALostReplyIsMadeUpForByLookingAgain) {
  fabric.faults().tamper = [](const sim::Delivery& request, sim::Message&) {
    return request.mad.get(Mad::method) != Method::set;
  };
  EXPECT_EQ(apply("0,1", 2, PortAction::disable).value().after->physical_state, PhysicalState::disabled);
  expect_refusal(apply("0,1", 3, PortAction::reset), "did not confirm");
}

TEST_F(PortControlTest, NamesTheFarEndInEitherDirection) {
  const auto far_end = [this](std::string_view route, PortNumber number) {
    const auto end = PortControl::reach(engine, parse_route(route).value(), number).value().far_end({});
    return end ? to_string(*end) : "none";
  };
  EXPECT_EQ(far_end("0,1", 3), "\"agg0-0\" port 1");
  EXPECT_EQ(far_end("0,1,3", 1), "\"leaf0-0\" port 3");
  EXPECT_EQ(far_end("0", 1), "\"leaf0-0\" port 1");
  fabric.unlink(port("leaf0-0", 2));
  EXPECT_EQ(far_end("0,1", 2), "none");
}

TEST_F(PortControlTest, KeepsTheOnlySmJoinedToTheFabric) {
  fabric.stop_sm(fabric.master_sm().value());
  fabric.start_sm(port("node00002", 1));
  expect_refusal(apply("0,1,3,2", 1, PortAction::disable), "subnet manager on \"node00002");
  // Its leaf may lose one of its two uplinks, and its other host.
  EXPECT_TRUE(apply("0,1,3,2", 2, PortAction::disable));
  EXPECT_TRUE(apply("0,1,4", 2, PortAction::disable));
  fabric.start_sm(port("node00009", 1), SmState::not_active);
  expect_refusal(apply("0,1,3,2", 1, PortAction::reset), "subnet manager on \"node00002");
  fabric.start_sm(port("node00010", 1), SmState::standby);
  EXPECT_TRUE(apply("0,1,3,2", 1, PortAction::disable));
}

TEST_F(PortControlTest, ASilentHostIsCutOffOnlyIfAManagerAnswersElsewhere) {
  for (const std::optional<uint16_t> attribute : {std::optional(PortInfo::id), std::optional<uint16_t>()}) {
    fabric.faults().nodes[node("node00001")].silence = sim::Silence{.attribute = attribute};
    EXPECT_TRUE(PortControl::reach(engine, parse_route("0,1").value(), 2).value().check_safe_to_take_down({}));
  }
  fabric.stop_sm(fabric.master_sm().value());
  fabric.start_sm(port("node00001", 1));
  for (const std::optional<uint16_t> attribute : {std::optional(PortInfo::id), std::optional<uint16_t>()}) {
    fabric.faults().nodes[node("node00001")].silence = sim::Silence{.attribute = attribute};
    expect_refusal(apply("0,1", 2, PortAction::disable), "cannot tell");
  }
  EXPECT_EQ(fabric.tally().sets, 0);
}

TEST_F(PortControlTest, KeepsTheLastTrunkToALeafAndNamesItsHosts) {
  EXPECT_TRUE(apply("0,1,4", 2, PortAction::disable));
  expect_refusal(apply("0,1,3", 2, PortAction::disable), "2 host ports: \"node00002");
  expect_refusal(apply("0,1,3", 2, PortAction::reset), "\"node00003");
  EXPECT_TRUE(apply("0,1,3", 2, PortAction::disable, true));
}

TEST_F(PortControlTest, ATrunkThatIsNotYetActiveIsNoOtherWay) {
  fabric.edit_info(port("agg0-1", 2)).set(PortInfo::state, PortState::init);
  expect_refusal(apply("0,1,3", 2, PortAction::reset), "last way");
}

TEST_F(PortControlTest, ASilentSwitchIsCutOffOnlyIfItHidesNoHosts) {
  fabric.faults().nodes[node("leaf0-1")].silence = sim::Silence();
  EXPECT_TRUE(apply("0,1,4", 2, PortAction::disable, true));
  let_links_train();
  expect_refusal(apply("0,1,3", 2, PortAction::disable), "cannot tell");
  fabric.faults().nodes.clear();
  fabric.faults().nodes[fabric.link_peer(port("agg0-0", 3)).value().node].silence = sim::Silence();
  EXPECT_TRUE(apply("0,1,3", 3, PortAction::disable));
}

TEST_F(PortControlTest, OffersTheOtherEndOfTheLinkByWhichItArrives) {
  const auto other_end = [this](std::string_view route, PortNumber number) {
    const auto end = PortControl::reach(engine, parse_route(route).value(), number).value().safe_other_end().value();
    return end ? fmt::format("{} {}", to_string(end->route()), end->port()) : "none";
  };
  EXPECT_EQ(other_end("0,1,2", 1), "0,1 2");
  EXPECT_EQ(other_end("0,1,3", 1), "0,1 3");
  EXPECT_EQ(other_end("0,1,3", 2), "none");
  EXPECT_EQ(other_end("0,1", 1), "none");
  EXPECT_EQ(other_end("0,1,3,1", 3), "none");
}

TEST_F(PortControlTest, RefusesPortsThatHaveNoLink) {
  expect_refusal(apply("0,1", 0, PortAction::disable), "management port");
  expect_refusal(apply("0,1,2", 0, PortAction::disable), "begin at 1");
  expect_refusal(apply("0,1", 5, PortAction::disable), "has no port 5");
}

TEST(PortPlan, NoStepCutsTheWayToALaterOne) {
  for_each_seed(40, [](Dice& dice) {
    SimBench bench(random_fabric(dice));
    const Graph graph = discover(bench.engine).graph;
    std::vector<PortRef> ports;
    for (const Link& link : graph.links()) {
      if (dice.one_in(2)) ports.push_back(dice.one_in(2) ? link.a : link.b);
    }
    const std::vector<PortStep> steps = plan_taking_down(graph, ports);
    EXPECT_EQ(steps.size(), ports.size());
    for (const PortStep& step : steps) {
      PortControl control = PortControl::reach(bench.engine, step.route, step.used.port).value();
      EXPECT_EQ(control.node_guid(), graph.node(step.used.node).guid());
      EXPECT_EQ(control.change(PortAction::disable).value().after.value().physical_state, PhysicalState::disabled);
    }
  });
}

TEST(PortControlWithNoSm, AnAdapterThatRefusesItsOwnLidPointsToTheOtherEnd) {
  SimBench bench(sim::fat_tree(4), {.managed = false});
  bench.fabric.faults().tamper = [](const sim::Delivery& request, sim::Message& reply) {
    if (request.mad.get(Mad::method) == Method::set) {
      reply = sim::message_of(sim::response_to(request.mad, mad_status::bad_value));
    }
    return true;
  };
  const auto change = PortControl::reach(bench.engine, {}, 1).value().change(PortAction::disable);
  ASSERT_FALSE(change);
  EXPECT_THAT(change.error().message, testing::HasSubstr("use the link's other end"));
}

TEST(PortControlKeys, AnAdapterKeepsItsKeyAndLid) {
  SimBench bench(sim::fat_tree(4), {}, {.m_key = 5});
  const PortRef own = bench.port("node00000", 1);
  const Lid lid = bench.fabric.lid(own);
  bench.fabric.set_m_key(own, 5, 2);
  ASSERT_TRUE(PortControl::reach(bench.engine, {}, 1).value().change(PortAction::disable));
  EXPECT_EQ(bench.fabric.m_key(own), 5);
  EXPECT_EQ(bench.fabric.lid(own), lid);
}

}  // namespace
}  // namespace ibx
