#include "resolve/lid_follower.h"

#include <gtest/gtest.h>

#include "support/sim_bench.h"

namespace ibx {
namespace {

struct LidFollowerTest : testing::Test, SimBench {
  LidFollower follow(LidFollower::Search search = {}) {
    const auto by_name = [this] { return Resolver(engine, Reach::lid).resolve("node00003"); };
    return {engine, lid("node00003"), search ? std::move(search) : by_name};
  }
  void give_its_lid_away() {
    const Lid taken = lid("node00003");
    fabric.set_lid(port("node00003", 1), Lid{900});
    fabric.set_lid(port("node00007", 1), taken);
  }
};

TEST_F(LidFollowerTest, FindsThePortAtItsNewLid) {
  LidFollower follower = follow();
  EXPECT_FALSE(follower.check().value());
  give_its_lid_away();
  EXPECT_EQ(follower.check().value().value().lid, Lid{900});
  EXPECT_FALSE(follower.check().value());
}

TEST_F(LidFollowerTest, AsksTheSaAboutANodeThatIgnoresSmps) {
  fabric.silence(node("node00003"), {MadClass::smp});
  LidFollower follower = follow();
  give_its_lid_away();
  EXPECT_EQ(follower.check().value().value().lid, Lid{900});
}

TEST_F(LidFollowerTest, RefusesAnotherPortsAnswersWhileTheSaIsBehind) {
  LidFollower follower = follow([stale = lid("node00003")] { return Destination{{}, {.lid = stale}}; });
  give_its_lid_away();
  EXPECT_NE(follower.check().error().message.find("has passed to port"), std::string::npos);
}

}  // namespace
}  // namespace ibx
