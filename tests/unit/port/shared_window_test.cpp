#include "port/shared_window.h"

#include <gtest/gtest.h>

#include <optional>

#include "support/fake_sysfs.h"

namespace ibx {
namespace {

struct SharedWindowTest : testing::Test {
  static constexpr unsigned budget = 96;
  static constexpr std::chrono::minutes lasting{10};

  SharedWindowTest() { sysfs.add_port("mlx5_0", 1); }

  SharedWindow process(SharedWindow::Kind kind = SharedWindow::Kind::smps) {
    return {sysfs.host().port_folder({"mlx5_0", 1}), kind};
  }

  FakeSysfs sysfs;
};

TEST_F(SharedWindowTest, ANewcomerGetsItsPartAsTheFirstGivesItUp) {
  SharedWindow first = process(), second = process(), third = process();
  EXPECT_EQ(first.claim(budget, 1, lasting), 96U);
  EXPECT_EQ(second.claim(budget, 1, lasting), 1U);
  EXPECT_EQ(first.claim(budget, 80, lasting), 48U);
  EXPECT_EQ(second.claim(budget, 1, lasting), 16U);
  EXPECT_EQ(third.claim(budget, 1, lasting), 1U);
  EXPECT_EQ(first.claim(budget, 20, lasting), 32U);
  EXPECT_EQ(second.claim(budget, 16, lasting), 32U);
  EXPECT_EQ(third.claim(budget, 1, lasting), 32U);
}

TEST_F(SharedWindowTest, AClaimEndsWhenItIsReleasedOrItsOwnerGoesOrItLapses) {
  SharedWindow other = process();
  const auto part_of_other = [&] {
    const unsigned part = other.claim(budget, 1, lasting);
    other.release();
    return part;
  };
  std::optional<SharedWindow> owner = process();
  owner->claim(budget, 1, lasting);
  EXPECT_EQ(part_of_other(), 1U);
  owner->release();
  EXPECT_EQ(part_of_other(), 96U);
  owner->claim(budget, 1, -std::chrono::seconds(1));
  EXPECT_EQ(part_of_other(), 96U);
  owner->claim(budget, 1, lasting);
  owner.reset();
  EXPECT_EQ(part_of_other(), 96U);
}

TEST_F(SharedWindowTest, SmpsAndSaRequestsAreCountedApart) {
  SharedWindow smps = process(), sa = process(SharedWindow::Kind::sa_requests);
  EXPECT_EQ(sa.claim(16, 1, lasting), 16U);
  EXPECT_EQ(smps.claim(budget, 1, lasting), 96U);
  EXPECT_EQ(sa.claim(16, 1, lasting), 16U);
}

}  // namespace
}  // namespace ibx
