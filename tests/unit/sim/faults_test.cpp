#include <gmock/gmock.h>

#include "sim/wire_probe.h"

namespace ibx::sim {
namespace {

using namespace std::chrono_literals;

constexpr MadClass echo_class{0x09};

struct EchoAgent final : Agent {
  std::optional<Message> answer(const Delivery& delivery) override { return message_of(response_to(delivery.mad)); }
  void on_link_change(const Link& /*link*/, bool up) override { changes.push_back(up); }
  std::vector<bool> changes;
};

Request echo_to(const Endpoint& to) { return {to, Mad::request(echo_class, Method::get, 0x10)}; }
Request ping_leaf() { return smp_get(along("0,1"), NodeInfo::id); }

std::vector<uint32_t> transactions_of(const std::vector<Mad>& replies) {
  std::vector<uint32_t> ids;
  ids.reserve(replies.size());
  for (const Mad& reply : replies) ids.push_back(static_cast<uint32_t>(reply.get(Mad::transaction)));
  return ids;
}

TEST(SimFaults, SilenceCanBeNarrowedAndASilentSwitchStillForwards) {
  WireProbe wire;
  wire.fabric.silence(wire.node("leaf0-0"), {MadClass::smp, NodeDescription::id});
  EXPECT_EQ(wire.who_is_at(along("0,1")), "");
  EXPECT_TRUE(wire.ask(ping_leaf()));
  wire.fabric.silence(wire.node("leaf0-0"));
  EXPECT_FALSE(wire.ask(ping_leaf()));
  EXPECT_EQ(wire.who_is_at(along("0,1,2")), "node00001 mlx5_0");
}

TEST(SimFaults, AReplyComesLateOrIfTooLateNotAtAll) {
  WireProbe wire;
  wire.fabric.faults(wire.node("leaf0-0")).delay = 900ms;
  EXPECT_TRUE(wire.ask(ping_leaf()));
  EXPECT_EQ(wire.last_heard, 900ms + wire.fabric.faults().latency);
  wire.fabric.faults(wire.node("leaf0-0")).delay = 1100ms;
  wire.ask(ping_leaf());
  wire.loop.run_for(1s);
  EXPECT_TRUE(wire.heard.empty());
}

TEST(SimFaults, LossAndReorderingFollowTheSeed) {
  const auto run = [](uint64_t seed) {
    WireProbe wire;
    wire.fabric.faults() = {.jitter = 1ms, .loss = 0.25, .random_state = seed};
    auto order = transactions_of(wire.burst(ping_leaf(), 400));
    EXPECT_EQ(order.size() + wire.fabric.tally().lost, wire.fabric.tally().smps);
    return order;
  };
  const auto order = run(1);
  EXPECT_NEAR(order.size(), 300, 40);
  EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
  EXPECT_EQ(run(1), order);
  EXPECT_NE(run(2), order);
}

TEST(SimFaults, ABusyNodeDropsWhatPassesItsBacklog) {
  WireProbe wire;
  wire.fabric.faults() = {.latency = 0us, .service_time = 200us};
  EXPECT_EQ(wire.burst(ping_leaf(), 20).size(), 9);
  EXPECT_EQ(wire.last_heard, 9 * 200us);
  EXPECT_EQ(wire.fabric.tally().overflowed, 11);
}

TEST(SimFaults, SlowForwardingCostsOnlyDirectedSmps) {
  WireProbe wire;
  wire.fabric.faults(wire.node("leaf0-0")).forwarding_time = 1ms;
  EXPECT_EQ(wire.burst(smp_get(along("0,1,3"), NodeInfo::id), 20).size(), 9);
  EXPECT_EQ(wire.burst(smp_get(wire.lid_of("agg0-0"), NodeInfo::id), 20).size(), 20);
}

TEST(SimFaults, BusyAndDropsAreCountedDown) {
  WireProbe wire;
  wire.fabric.faults(wire.node("leaf0-0")) = {.drop_next = 1, .busy_next = 1};
  EXPECT_THAT(transactions_of(wire.burst(ping_leaf(), 3)), testing::ElementsAre(1, 2));
  EXPECT_EQ(wire.heard[0].status(), mad_status::busy);
  EXPECT_EQ(wire.heard[1].status(), 0);
}

TEST(SimFaults, ARedirectNamesWhereToAsk) {
  WireProbe wire;
  wire.fabric.install(echo_class, std::make_unique<EchoAgent>());
  const Endpoint moved{.lid = wire.lid_of("core0-0").lid, .qp = 77, .qkey = 5};
  wire.fabric.faults(wire.node("core0-0")).redirect = moved;
  const Mad reply = wire.ask(echo_to({.lid = moved.lid})).value();
  EXPECT_EQ(reply.status(), mad_status::redirect);
  EXPECT_EQ(ClassPortInfo::from(reply.get_bytes(Mad::performance_data)).get(ClassPortInfo::redirect_qp), 77);
  EXPECT_EQ(wire.ask(echo_to(moved))->status(), 0);
}

TEST(SimFaults, RepliesCanBeRewrittenOrDropped) {
  WireProbe wire;
  wire.fabric.faults().tamper = [&](const Delivery& request, Message& reply) {
    reply[64] = 'X';
    return request.at.node == wire.node("leaf0-0");
  };
  EXPECT_EQ(wire.who_is_at(along("0,1")), "Xeaf0-0");
  EXPECT_EQ(wire.who_is_at(along("0")), "");
}

TEST(SimFaults, ARemovedDeviceLosesItsRepliesAndRefusesToSend) {
  WireProbe wire;
  const Request request = ping_leaf();
  ASSERT_TRUE(wire.transport->send(request.to, request.mad, 1s));
  wire.fabric.remove_device(wire.node("node00000"));
  wire.loop.run_for(1s);
  EXPECT_TRUE(wire.heard.empty());
  EXPECT_THAT(wire.lost, testing::HasSubstr("removed"));
  EXPECT_FALSE(wire.transport->send(request.to, request.mad, 1s));
}

TEST(SimAgents, HearOfLinksAndReachOnlyThoseWhoAcceptReports) {
  WireProbe wire;
  wire.fabric.install(echo_class, std::make_unique<EchoAgent>());
  wire.fabric.set_physical_state({wire.node("leaf0-0"), 2}, PhysicalState::polling);
  wire.loop.run_for(1s);
  EXPECT_THAT(wire.fabric.agent<EchoAgent>()->changes, testing::ElementsAre(false, true));

  const auto report = [&] {
    wire.fabric.send_unsolicited({wire.node("core0-0"), 0}, wire.transport->port().lid,
                                 Mad::request(echo_class, Method::report, 2));
    wire.loop.run_for(1s);
    return wire.heard.size();
  };
  EXPECT_EQ(report(), 0);
  ASSERT_TRUE(wire.transport->serve(MadClass::sa, Method::report));
  EXPECT_EQ(report(), 0);
  ASSERT_TRUE(wire.transport->serve(echo_class, Method::report));
  EXPECT_EQ(report(), 1);
  EXPECT_FALSE(wire.fabric.attach(wire.fabric.graph().origin())->serve(MadClass::sa, Method::report));
}

}  // namespace
}  // namespace ibx::sim
