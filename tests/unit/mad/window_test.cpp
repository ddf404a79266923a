#include "mad/window.h"

#include <gtest/gtest.h>

namespace ibx {
namespace {

TEST(Window, IgnoresLossAtOneNode) {
  Window window(32);
  for (int count = 0; count < 100; ++count) window.note_loss(7);
  EXPECT_EQ(window.size(), 32);
}

TEST(Window, ShrinksOnLossAtManyNodesAndGrowsBack) {
  Window window(32);
  for (uint64_t node = 0; node < 4; ++node) window.note_loss(node);
  EXPECT_EQ(window.size(), 16);
  for (uint64_t node = 0; node < 100; ++node) window.note_loss(node);
  EXPECT_TRUE(window.admits(1));
  for (int count = 0; count < 10'000; ++count) window.note_answer();
  EXPECT_EQ(window.size(), 32);
}

TEST(Window, ZeroIsNoLimit) { EXPECT_TRUE(Window(0).admits(1'000'000)); }

}  // namespace
}  // namespace ibx
