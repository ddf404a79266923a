#include "resolve/resolver.h"

#include <gmock/gmock.h>

#include "node/pma_client.h"
#include "node/port_control.h"
#include "sim/subnet_administrator.h"
#include "support/sim_bench.h"

namespace ibx {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// One switch. "twin" has two adapters, and "dual" one adapter with both ports cabled.
Graph small_fabric() {
  sim::Builder builder;
  const NodeIndex leaf = builder.add_switch("leaf");
  builder.add_host("home mlx5_0", {leaf, 1});
  builder.add_host("solo mlx5_0", {leaf, 2});
  builder.add_host("twin mlx5_0", {leaf, 3});
  builder.add_host("twin mlx5_1", {leaf, 4});
  const NodeIndex dual = builder.add_adapter("dual", 2);
  builder.connect({dual, 1}, {leaf, 6});
  builder.connect({dual, 2}, {leaf, 5});
  return builder.take();
}

struct Setting : SimBench {
  explicit Setting(const sim::SubnetOptions& subnet = {}) : SimBench(small_fabric(), subnet) {}

  // Where SMPs would go, or the error.
  std::string find(const std::string& text, Reach reach = Reach::smp, const ResolverOptions& options = {}) {
    const auto found = Resolver(engine, reach, options).resolve(text);
    return found ? to_string(found->smp) : found.error().message;
  }
  [[nodiscard]] std::string lid_text(std::string_view name, PortNumber number = 1) const {
    return to_string(SmpAddress::by_lid(fabric.lid(port(name, number))));
  }
  [[nodiscard]] std::string guid_text(std::string_view name, PortNumber number = 1) const {
    return to_string(fabric.gid(port(name, number)).guid);
  }
};

TEST(Resolver, ALidOrARouteCostsNothing) {
  Setting setting;
  EXPECT_EQ(setting.find("77"), "LID 77");
  EXPECT_EQ(setting.find("0,1,3"), "route 0,1,3");
  EXPECT_THAT(setting.find("0,1,3", Reach::lid), HasSubstr("only SMPs follow a directed route"));
  EXPECT_EQ(setting.engine.tally().sent, 0U);
}

TEST(Resolver, APortGuidCostsOneQueryAndUsesThePortsOwnPrefix) {
  Setting setting({.prefix = 0xfec0000000000007});
  EXPECT_EQ(setting.find(setting.guid_text("dual", 2), Reach::lid), setting.lid_text("dual", 2));
  EXPECT_EQ(setting.engine.tally().sent, 1U);
  EXPECT_EQ(setting.find(to_string(setting.fabric.gid(setting.port("solo", 1)))), setting.lid_text("solo"));
  EXPECT_THAT(setting.find("fec0:0:0:8::1"), HasSubstr("not in this subnet, whose prefix is fec0:0:0:7::"));
}

TEST(Resolver, ANodeIsFoundByItsLowestPort) {
  Setting setting;
  EXPECT_EQ(setting.find("dual"), setting.lid_text("dual", 1));
  EXPECT_EQ(setting.find(to_string(setting.fabric.graph().node(setting.node("dual")).guid())),
            setting.lid_text("dual", 1));
  EXPECT_EQ(Resolver(setting.engine, Reach::lid).resolve("leaf").value().port, 0);
}

TEST(Resolver, ANameIsAWholeDescriptionOrItsFirstWord) {
  Setting setting;
  EXPECT_EQ(setting.find("solo"), setting.lid_text("solo"));
  EXPECT_EQ(setting.find("twin mlx5_1"), setting.lid_text("twin mlx5_1"));
  EXPECT_THAT(setting.find("twin"), AllOf(HasSubstr("ambiguous"), HasSubstr("\"twin mlx5_0\" (LID"),
                                          HasSubstr(setting.guid_text("twin mlx5_1"))));
  EXPECT_THAT(setting.find("sol"),
              HasSubstr("no node is called 'sol'; did you mean 'solo'? (asked the SA through sim0:1)"));
}

TEST(Resolver, ForAChangeAShortNameMustNotFitASilentAdapter) {
  const ResolverOptions change{.for_change = true};
  Setting setting;
  setting.fabric.faults().nodes[setting.node("twin mlx5_0")].silence = sim::Silence();
  EXPECT_THAT(setting.find("twin", Reach::directed, change), HasSubstr("ambiguous"));
  EXPECT_EQ(setting.find("twin mlx5_1", Reach::directed, change), "route 0,1,4");
  EXPECT_EQ(setting.find("solo", Reach::directed, change), "route 0,1,2") << "the SA knows who is silent";
  setting.fabric.agent<sim::SubnetAdministrator>()->set_quiet(true);
  EXPECT_THAT(setting.find("solo", Reach::directed, change), HasSubstr("ambiguous"));
  EXPECT_EQ(setting.find("solo", Reach::directed), "route 0,1,2");
}

TEST(Resolver, ThePathGivesTheServiceLevel) {
  Setting setting;
  setting.fabric.faults().tamper = [](const sim::Delivery& request, sim::Message& reply) {
    if (request.mad.get(Mad::attribute) == PathRecord::id) {
      write_bits(std::span(reply).subspan(sa_mad::header_size), PathRecord::sl.offset, PathRecord::sl.width, 5);
    }
    return true;
  };
  Resolver resolver(setting.engine, Reach::lid);
  EXPECT_EQ(resolver.resolve("solo").value().endpoint.sl, 5);
  EXPECT_EQ(resolver.resolve(setting.guid_text("solo")).value().endpoint.sl, 5);
}

TEST(Resolver, WithNoSmSmpsGoByRouteAndAllElseIsRefused) {
  Setting setting({.managed = false});
  EXPECT_EQ(setting.find("solo"), "route 0,1,2");
  EXPECT_EQ(setting.find(setting.guid_text("dual", 2)), "route 0,1,5");
  EXPECT_THAT(setting.find("nobody"), AllOf(HasSubstr("no SM has set up"), HasSubstr("no node is called")));
  EXPECT_THAT(setting.find("solo", Reach::lid), HasSubstr("no SM has set up sim0:1"));
  EXPECT_FALSE(Resolver(setting.engine, Reach::lid).local_port());
  EXPECT_EQ(to_string(Resolver(setting.engine, Reach::smp).local_port().value().smp), "route 0");
}

TEST(Resolver, WhenTheSaIsSilentDiscoveryFindsTheLid) {
  Setting setting;
  setting.fabric.agent<sim::SubnetAdministrator>()->set_quiet(true);
  EXPECT_EQ(setting.find("solo", Reach::lid), setting.lid_text("solo"));
  EXPECT_EQ(setting.find(setting.guid_text("solo"), Reach::lid), setting.lid_text("solo"));
  EXPECT_THAT(setting.find("solo", Reach::lid, {.sa = {.sm_lid = Lid{99}}}), HasSubstr("the SA at LID 99"));
}

TEST(Resolver, ADirectedSearchKnowsEveryLidOfAPort) {
  Setting setting({.lmc = 2});
  EXPECT_EQ(setting.find(std::to_string(raw(setting.lid("solo")) + 3), Reach::directed), "route 0,1,2");
  EXPECT_EQ(setting.find("leaf", Reach::directed), "route 0,1");
  EXPECT_EQ(setting.find("home", Reach::directed), "route 0");
  EXPECT_THAT(setting.find("999", Reach::directed), HasSubstr("no port has LID 999 (searched 6 nodes"));
}

TEST(Resolver, ARouteForAChangeIsFoundWithoutTheSa) {
  Setting setting;
  EXPECT_EQ(setting.find("leaf", Reach::directed, {.for_change = true}), "route 0,1");
  EXPECT_EQ(setting.fabric.tally().sa, 0U);
}

TEST(Resolver, ACombinedRouteStartsFromOurLid) {
  Setting setting;
  const SmpAddress address = Resolver(setting.engine, Reach::smp).resolve("6 0,2", AddressForm::combined).value().smp;
  EXPECT_EQ(stock_text(address), fmt::format("Lid 6 DR path slid {}; dlid 65535; 0,2", raw(setting.lid("home"))));
}

TEST(Directory, UsesTheNameMapAndCutsALongListOfCandidates) {
  std::vector<NodeRecord> records(30);
  for (uint16_t index = 0; index < 30; ++index) {
    records[index].set(NodeRecord::node_guid, Guid{0x100U + index}).set(NodeRecord::lid, static_cast<Lid>(index + 1));
    records[index].set_bytes(NodeRecord::description, bytes_of("Quantum Mellanox Technologies"));
  }
  const NodeNameMap names = NodeNameMap::parse("0x107 \"spine 1\"\n", "names").value();
  EXPECT_EQ(Directory(records, names).find(NodeName{"spine 1"}).value().lid, Lid{8});
  EXPECT_THAT(Directory(records, names).find(NodeName{"Quantum"}).error().message,
              AllOf(HasSubstr("it fits 30 nodes"), testing::EndsWith("and 10 more")));
}

TEST(Resolver, ALocalPortThatWasDisabledIsFoundAndEnabled) {
  Setting setting;
  const auto apply = [&setting](PortAction action) {
    const Route route = Resolver(setting.engine, Reach::directed).resolve("home").value().smp.route.value();
    ASSERT_TRUE(PortControl::reach(setting.engine, route, 1).value().change(action));
    setting.loop.run_for(sim::Subnet::training_time);
    ASSERT_TRUE(setting.transport->refresh());
  };
  apply(PortAction::disable);
  EXPECT_EQ(setting.find(setting.guid_text("home")), "route 0");
  for (const char* far : {"solo", "0,1", "77"}) EXPECT_THAT(setting.find(far), HasSubstr("-D 0 1 enable")) << far;
  apply(PortAction::enable);
  EXPECT_TRUE(setting.engine.port().link_up());
}

// The setting's port, as an adapter with planes shows it.
class WithPlanes final : public Transport {
 public:
  explicit WithPlanes(std::unique_ptr<Transport> inner) : inner_(std::move(inner)), port_(inner_->port()) {
    port_.has_planes = true;
  }
  [[nodiscard]] const LocalPort& port() const override { return port_; }
  Result<> refresh() override { return {}; }
  void set_receiver(Receiver* receiver) override { inner_->set_receiver(receiver); }
  Result<> serve(MadClass mad_class, Method method) override { return inner_->serve(mad_class, method); }
  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override {
    EXPECT_NE(mad.get(Mad::mad_class), MadClass::smp) << "an SMP was routed by LID";
    return inner_->send(to, mad, listen);
  }

 private:
  std::unique_ptr<Transport> inner_;
  LocalPort port_;
};

TEST(Resolver, FromAPortWithPlanesEveryAddressOfAnSmpBecomesARoute) {
  Setting setting;
  WithPlanes transport(setting.fabric.attach(setting.fabric.graph().origin()));
  Engine engine(setting.loop, transport);
  Resolver resolver(engine, Reach::smp);
  const Lid solo = setting.lid("solo");
  for (const std::string& text : {std::to_string(raw(solo)), setting.guid_text("solo"), std::string("solo")}) {
    EXPECT_EQ(to_string(resolver.resolve(text).value().smp), "route 0,1,2") << text;
  }
  const std::string combined = fmt::format("{} 0,2", raw(setting.lid("leaf")));
  EXPECT_EQ(to_string(resolver.resolve(combined, AddressForm::combined).value().smp), "route 0,1,2");

  const Endpoint agent = Resolver(engine, Reach::lid).resolve("solo").value().endpoint;
  EXPECT_EQ(agent.lid, solo);
  PmaClient client = PmaClient::open(engine, agent, 1, smp_address_of).value();
  EXPECT_THAT(client.ports_of_node().value(), testing::ElementsAre(1));
}

}  // namespace
}  // namespace ibx
