#include "config/ibdiag_config.h"

#include <gmock/gmock.h>

namespace ibx {
namespace {

TEST(IbdiagConfig, TakesWhatItKnowsAndPassesOverTheRest) {
  IbdiagConfig config;
  ASSERT_TRUE(config.parse("# site\nCA=mlx5_1\r\n Port = 2 # rack\nMLX_EPI=false\nm_key=0x10\nother=1\n", "f"));
  EXPECT_EQ(config.device, "mlx5_1");
  EXPECT_EQ(config.port, 2);
  EXPECT_FALSE(config.ask_for_fdr10);
  EXPECT_EQ(config.m_key, 16);
  EXPECT_FALSE(config.timeout_ms);
}

TEST(IbdiagConfig, NamesTheLineOfABadKeyButNotTheKey) {
  const Result<> parsed = IbdiagConfig().parse("\nm_key=0xsecret\n", "f");
  ASSERT_FALSE(parsed);
  EXPECT_THAT(parsed.error().message, testing::StartsWith("f:2: m_key needs a number"));
  EXPECT_THAT(parsed.error().message, testing::Not(testing::HasSubstr("secret")));
}

}  // namespace
}  // namespace ibx
