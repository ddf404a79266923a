#include <gmock/gmock.h>

#include "sim/management_agent.h"
#include "sim/wire_probe.h"

namespace ibx::sim {
namespace {

using testing::ElementsAre;

Request set_states(const SmpAddress& to, PortNumber port, PortInfo info, PhysicalState physical, PortState state = {}) {
  return smp_set(to, PortInfo::id, port,
                 info.set(PortInfo::physical_state, physical).set(PortInfo::state, state).bytes);
}

TEST(SimRoutes, ReachNodesByRouteByLidAndByBoth) {
  WireProbe wire;
  EXPECT_EQ(wire.who_is_at(along("0")), "node00000 mlx5_0");
  EXPECT_EQ(wire.who_is_at(along("0,1,3,3")), "core0-0");
  EXPECT_EQ(wire.who_is_at(wire.lid_of("node00015")), "node00015 mlx5_0");
  const auto combined =
      SmpAddress::combined(wire.transport->port().lid, wire.lid_of("leaf3-1").lid, *along("0,2").route);
  EXPECT_EQ(wire.who_is_at(combined), "node00015 mlx5_0");
}

TEST(SimRoutes, OnlySwitchesForwardAndOnlyThroughPortsThatExist) {
  WireProbe wire;
  EXPECT_EQ(wire.who_is_at(along("0,1,2,1")), "");
  EXPECT_EQ(wire.who_is_at(along("0,1,5")), "");
  EXPECT_EQ(wire.who_is_at(SmpAddress::by_lid(Lid{999})), "");
  const Request wrong_start = smp_get(along("0,2"), NodeInfo::id);
  EXPECT_FALSE(wire.transport->send(wrong_start.to, wrong_start.mad, WireProbe::patience));
}

TEST(SimRoutes, ForwardingTablesLeadToEveryLid) {
  WireProbe wire;
  for (uint16_t lid = 1; lid <= raw(wire.fabric.highest_lid()); ++lid) {
    PortRef at{wire.node("leaf0-0"), 0};
    for (int hop = 0; hop < 6 && wire.fabric.lid(at) != Lid{lid}; ++hop) {
      const PortNumber exit = get<LinearForwardingBlock>(wire.fabric, at).value().at(lid);
      at = wire.fabric.link_peer({at.node, exit}).value();
    }
    EXPECT_EQ(wire.fabric.lid(at), Lid{lid});
  }
}

TEST(SimRoutes, LidsGoRoundACutCableUntilNoWayIsLeft) {
  WireProbe wire;
  const NodeIndex leaf = wire.node("leaf0-0");
  const PortRef uplink = wire.fabric.link_peer({leaf, 4}).value();
  wire.fabric.unlink({leaf, 3});
  EXPECT_EQ(wire.who_is_at(wire.lid_of("agg0-0")), "agg0-0");
  wire.fabric.unlink({leaf, 4});
  EXPECT_EQ(wire.who_is_at(wire.lid_of("agg0-0")), "");
  wire.fabric.link({leaf, 3}, uplink);
  EXPECT_EQ(wire.who_is_at(wire.lid_of("agg0-0")), "agg0-0");
}

TEST(SimNodes, AnAdapterAnswersForThePortThatWasEntered) {
  Builder builder;
  const NodeIndex leaf = builder.add_switch("leaf");
  builder.add_host("here", {leaf, 1});
  const NodeIndex router = builder.add_router("router");
  builder.connect({router, 1}, {leaf, 2});
  builder.connect({router, 2}, {leaf, 3});
  WireProbe wire(builder.take());

  const auto info = wire.read<NodeInfo>(along("0,1,3"));
  EXPECT_EQ(info.get(NodeInfo::type), NodeType::router);
  EXPECT_EQ(info.get(NodeInfo::local_port), 2);
  EXPECT_EQ(raw(info.get(NodeInfo::port_guid)), raw(info.get(NodeInfo::guid)) + 2);
  EXPECT_EQ(wire.read<PortInfo>(along("0,1,3")).get(PortInfo::lid), wire.fabric.lid({router, 2}));
  EXPECT_NE(wire.fabric.lid({router, 1}), wire.fabric.lid({router, 2}));
  EXPECT_EQ(wire.ask(smp_get(along("0,1,3"), PortInfo::id, 3))->status(), mad_status::bad_value);
  EXPECT_EQ(wire.ask(smp_get(along("0,1,3"), SwitchInfo::id))->status(), mad_status::bad_attribute);
}

TEST(SimNodes, EveryRateReadsBack) {
  for (uint8_t speed = raw(Speed::sdr); speed <= raw(Speed::xdr); ++speed) {
    for (const uint8_t lanes : {1, 2, 4, 8, 12}) {
      const LinkRate rate{lanes, Speed{speed}};
      Builder builder;
      builder.add_host("here", {builder.add_switch("leaf"), 1}, rate);
      WireProbe wire(builder.take());
      const bool fdr10 = wire.read<MlnxExtendedPortInfo>(along("0,1"), 1).get(MlnxExtendedPortInfo::speed_active) != 0;
      EXPECT_EQ(active_rate(wire.read<PortInfo>(along("0,1"), 1), wire.read<PortInfo>(along("0,1"), 0), fdr10), rate);
      EXPECT_EQ(wire.transport->port().rate, rate);
    }
  }
}

TEST(SimSubnet, KeepsGivenLidsAndAssignsAlignedFreeOnes) {
  Builder builder;
  const NodeIndex leaf = builder.add_switch("leaf");
  const PortRef given{builder.add_host("given", {leaf, 1}), 1}, fresh{builder.add_host("fresh", {leaf, 2}), 1};
  builder.graph().port(given).info->set(PortInfo::lid, Lid{5});
  WireProbe wire(builder.take(), {.lmc = 2});
  EXPECT_EQ(wire.fabric.lid(given), Lid{5});
  EXPECT_EQ(wire.fabric.lid(fresh), Lid{8});
  EXPECT_EQ(wire.who_is_at(SmpAddress::by_lid(Lid{11})), "fresh");
  EXPECT_EQ(wire.fabric.info(fresh).get(PortInfo::sm_lid), Lid{5});
}

TEST(SimSubnet, WithNoSmOnlyRoutesWorkUntilOneStarts) {
  WireProbe wire(fat_tree(4), {.managed = false});
  EXPECT_EQ(wire.transport->port().state, PortState::init);
  EXPECT_EQ(wire.transport->port().lid, Lid{});
  EXPECT_EQ(wire.who_is_at(along("0,1")), "leaf0-0");

  wire.fabric.start_sm({wire.node("node00009"), 1});
  ASSERT_TRUE(wire.transport->refresh());
  EXPECT_TRUE(wire.transport->port().active());
  EXPECT_EQ(wire.read<SmInfo>(SmpAddress::by_lid(wire.transport->port().sm_lid)).get(SmInfo::state), SmState::master);
}

TEST(SimSubnet, SetsTakeALinkDownAndUpAtBothEnds) {
  WireProbe wire;
  const PortRef host{wire.node("node00001"), 1};
  const auto info = wire.read<PortInfo>(along("0,1"), 2);
  EXPECT_EQ(wire.ask(smp_set(along("0,1"), PortInfo::id, 2, info.bytes))->status(), mad_status::bad_value);

  EXPECT_EQ(wire.ask(set_states(along("0,1"), 2, info, PhysicalState::disabled))->status(), 0);
  EXPECT_EQ(wire.fabric.info(host).get(PortInfo::physical_state), PhysicalState::polling);
  EXPECT_EQ(wire.who_is_at(along("0,1,2")), "");

  wire.ask(set_states(along("0,1"), 2, info, PhysicalState::polling));
  EXPECT_EQ(wire.fabric.info(host).get(PortInfo::state), PortState::active);
  EXPECT_FALSE(wire.ask(set_states(along("0,1"), 1, info, PhysicalState::disabled))) << "the reply has no way back";
}

TEST(SimSubnet, MKeyLevelsShowHideOrIgnore) {
  WireProbe wire;
  const PortRef leaf{wire.node("leaf0-0"), 0};
  wire.fabric.set_m_key(leaf, 77, 0);
  EXPECT_EQ(wire.read<PortInfo>(along("0,1")).get(PortInfo::m_key), 77);
  EXPECT_FALSE(wire.ask(set_states(along("0,1"), 2, {}, PhysicalState::disabled)));
  wire.fabric.set_m_key(leaf, 77, 1);
  EXPECT_EQ(wire.read<PortInfo>(along("0,1")).get(PortInfo::m_key), 0);
  wire.fabric.set_m_key(leaf, 77, 2);
  EXPECT_EQ(wire.who_is_at(along("0,1")), "");

  Request keyed = smp_get(along("0,1"), PortInfo::id);
  keyed.mad.set(Mad::m_key, 77);
  EXPECT_EQ(PortInfo::from(wire.ask(keyed)->get_bytes(Mad::smp_data)).get(PortInfo::m_key_violations), 2);
}

TEST(SimSubnet, PKeysShowInTheTableAndAtTheLocalPort) {
  WireProbe wire;
  set_pkeys(wire.fabric, wire.fabric.graph().origin(), std::vector<uint16_t>{0x7fff, 0x8001});
  EXPECT_EQ(wire.read<PKeyBlock>(along("0")).at(1), 0x8001);
  ASSERT_TRUE(wire.transport->refresh());
  EXPECT_THAT(std::span(wire.transport->port().pkeys).first(3), ElementsAre(0x7fff, 0x8001, 0));
  EXPECT_EQ(wire.ask(smp_get(along("0"), PKeyBlock::id, 4))->status(), mad_status::bad_value);
}

}  // namespace
}  // namespace ibx::sim
