#include <gmock/gmock.h>

#include "sim/fabric.h"
#include "sim/fat_tree.h"
#include "sim/subnet_administrator.h"
#include "support/virtual_loop.h"
#include "via/connection.h"

namespace ibx {
namespace {

// Two fabrics with the same LIDs and prefix, and two ports on each.
struct TwoFabrics {
  explicit TwoFabrics(bool managed = true)
      : one(loop, sim::fat_tree(4), {.managed = managed}),
        two(loop, sim::fat_tree(4, Guid{0x0002c90301000000}), {.managed = managed}) {}

  std::string kept() {
    std::vector<Connection> connections;
    for (const auto& [via, fabric, host] : {std::tuple("a", &one, "node00003"),
                                            {"b", &two, "node00003"},
                                            {"c", &two, "node00009"},
                                            {"d", &one, "node00009"}}) {
      Connection& connection = connections.emplace_back();
      connection.via = via;
      connection.transport = fabric->attach({fabric->find(host).value(), 1});
      connection.engine = std::make_unique<Engine>(loop, *connection.transport);
    }
    keep_distinct_fabrics(connections);
    std::string names;
    for (const Connection& connection : connections) names += connection.via;
    return names;
  }

  VirtualLoop loop;
  sim::Fabric one, two;
};

TEST(DistinctFabrics, CostsOneQueryAPortAndNoSmp) {
  TwoFabrics host;
  EXPECT_EQ(host.kept(), "ab");
  EXPECT_EQ(host.one.tally().sa, 2U);
  EXPECT_EQ(host.one.tally().smps, 0U);
}

TEST(DistinctFabrics, AManagerThatHangsIsNotWaitedFor) {
  TwoFabrics host;
  host.one.agent<sim::SubnetAdministrator>()->set_quiet(true);
  EXPECT_EQ(host.kept(), "ab");
  EXPECT_LT(host.loop.elapsed(), std::chrono::milliseconds(100));
}

TEST(DistinctFabrics, AreToldApartWithNoManager) { EXPECT_EQ(TwoFabrics(false).kept(), "ab"); }

TEST(DistinctFabrics, AreToldApartWhenAManagersHostIsDead) {
  TwoFabrics host;
  host.one.silence(host.one.graph().origin().node);
  EXPECT_EQ(host.kept(), "ab");
}

TEST(DistinctFabrics, APortStillInInitBelongsToItsFabric) {
  TwoFabrics host;
  host.one.hold_in_init({host.one.find("node00003").value(), 1});
  EXPECT_EQ(host.kept(), "ab");
}

}  // namespace
}  // namespace ibx
