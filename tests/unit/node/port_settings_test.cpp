#include "node/port_settings.h"

#include <gmock/gmock.h>

#include <random>

#include "support/sim_bench.h"

namespace ibx {
namespace {

struct PortSettingsTest : testing::Test, SimBench {
  QueriedPort reading(const SmpAddress& address, PortNumber number) {
    return read_port(engine, address, number, true).value();
  }
  QueriedPort reading(std::string_view route, PortNumber number) {
    return reading(SmpAddress::directed(parse_route(route).value()), number);
  }
  std::vector<std::string> shortfalls() {
    const QueriedPort near = reading("0,1", 3);
    return shortfalls_of_link(near, read_peer(engine, near, true).value());
  }
};

TEST_F(PortSettingsTest, ChangesOnlyWhatIsAsked) {
  PortInfo expected = fabric.info(port("node00001", 1));
  ASSERT_TRUE(write_port_info(engine, reading("0,1,2", 1), {.values = {{&PortInfo::neighbor_mtu, 2}}}));
  EXPECT_EQ(fabric.info(port("node00001", 1)), expected.set(PortInfo::neighbor_mtu, 2));
}

TEST_F(PortSettingsTest, ThePeerOfASwitchGivenByLidIsReachedByACombinedRoute) {
  const QueriedPort peer = read_peer(engine, reading(SmpAddress::by_lid(lid("leaf0-0")), 3), true).value();
  EXPECT_EQ(peer.address.lid, lid("leaf0-0"));
  EXPECT_EQ(peer.node.get(NodeInfo::guid), fabric.graph().node(node("agg0-0")).guid());
  EXPECT_EQ(peer.number, 1);
}

TEST_F(PortSettingsTest, ALinkFallsShortOnlyOfWhatBothEndsEnable) {
  PortInfo &near = fabric.edit_info(port("leaf0-0", 3)), &far = fabric.edit_info(port("agg0-0", 1));
  near.set(PortInfo::speed_enabled, 7).set(PortInfo::speed_active, 1);
  far.set(PortInfo::speed_enabled, 7);
  EXPECT_THAT(shortfalls(), testing::IsEmpty());
  near.set(PortInfo::width_active, 1);
  EXPECT_THAT(shortfalls(), testing::ElementsAre("Peer ports operating at active width 1 rather than 2 (4x)"));
  far.set(PortInfo::width_enabled, 1);
  EXPECT_THAT(shortfalls(), testing::IsEmpty());
  near.set(PortInfo::extended_speed_active, 0);
  EXPECT_THAT(shortfalls(), testing::Contains(testing::HasSubstr("extended speed 0")));
  far.set(PortInfo::extended_speed_enabled, 30);
  EXPECT_THAT(shortfalls(), testing::ElementsAre(testing::HasSubstr("active speed 1 rather than 4")));
}

TEST_F(PortSettingsTest, ByLidItGuardsTheWayInAndTheWayBack) {
  std::mt19937 random(14);
  const PortSettings disable{.physical_state = PhysicalState::disabled};
  for (int round = 0; round < 30; ++round) {
    const auto index = static_cast<NodeIndex>(random() % fabric.graph().size());
    if (!fabric.graph().node(index).is_switch()) continue;
    const SmpAddress address = SmpAddress::by_lid(fabric.lid({index, 0}));
    const auto table = read_attribute<LinearForwardingBlock>(engine, address, raw(engine.port().lid) / 64).value();
    for (PortNumber number = 1; number <= 4; ++number) {
      const QueriedPort each = reading(address, number);
      const bool is_used =
          number == each.node.get(NodeInfo::local_port) || number == table.at(raw(engine.port().lid) % 64);
      EXPECT_EQ(check_safe_to_set(engine, each, disable).has_value(), !is_used);
    }
  }
  const QueriedPort own = reading(SmpAddress::by_lid(engine.port().lid), 1);
  EXPECT_FALSE(check_safe_to_set(engine, own, disable)) << "the only SM is here";
  fabric.start_sm(port("node00010", 1), SmState::standby);
  EXPECT_TRUE(check_safe_to_set(engine, own, disable));
  EXPECT_FALSE(check_safe_to_set(engine, reading("0,1,2", 0), disable));
}

}  // namespace
}  // namespace ibx
