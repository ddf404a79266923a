#include "via/readiness.h"

#include <gmock/gmock.h>

namespace ibx {
namespace {

LocalPort port_in(PortState state, PortName name = {"mlx5_0", 1}, LinkRate rate = {4, Speed::hdr}) {
  return {.name = std::move(name), .state = state, .rate = rate};
}

// Each obstacle as "stage: message".
std::vector<std::string> verdict(std::string_view via, const LocalPorts::Listing& listing, const char* rate = "SDR") {
  std::vector<std::string> lines;
  for (const Obstacle& obstacle : obstacles_of(via, listing, parse_rate_floor(rate).value())) {
    lines.push_back(fmt::format("{}: {}", to_string(obstacle.stage), obstacle.message));
  }
  return lines;
}

auto begins(const char* text) { return testing::ElementsAre(testing::StartsWith(text)); }

TEST(Readiness, NamesTheFirstStageThatWasNotReached) {
  EXPECT_THAT(verdict("", {}), begins("driver: no InfiniBand device"));
  EXPECT_THAT(verdict("mlx5_1", {{port_in(PortState::active)}}), begins("driver: there is no port 'mlx5_1'"));
  EXPECT_THAT(verdict("", {{port_in(PortState::down)}}, "NDR"), begins("cable: mlx5_0:1 is down"));
  EXPECT_THAT(verdict("", {{port_in(PortState::init)}}, "NDR"), begins("subnet manager: mlx5_0:1 has a link"));
  EXPECT_THAT(verdict("", {{port_in(PortState::armed)}}), begins("subnet manager: mlx5_0:1 has a link"));
  EXPECT_THAT(verdict("", {{port_in(PortState::active)}}, "NDR"), begins("rate: mlx5_0:1 runs at 4xHDR, not NDR"));
  EXPECT_THAT(verdict("", {{port_in(PortState::active)}}), testing::IsEmpty());
}

TEST(Readiness, WidthAndSpeedMustEachBeReached) {
  const auto passes = [](LinkRate rate, const char* floor) {
    return verdict("", {{port_in(PortState::active, {"mlx5_0", 1}, rate)}}, floor).empty();
  };
  EXPECT_TRUE(passes({4, Speed::hdr}, "4xHDR"));
  EXPECT_TRUE(passes({4, Speed::ndr}, " 4X hdr"));
  EXPECT_TRUE(passes({2, Speed::xdr}, "xdr"));
  EXPECT_FALSE(passes({2, Speed::ndr}, "4xHDR"));
  EXPECT_FALSE(passes({12, Speed::fdr10}, "4xFDR"));
  EXPECT_FALSE(passes({}, "SDR"));
}

TEST(Readiness, RefusesWhatIsNotARate) {
  for (const char* text : {"", "4x", "3xHDR", "200", "HDR300"}) EXPECT_FALSE(parse_rate_floor(text)) << text;
}

TEST(Readiness, OnePortIsEnoughUnlessAllAreAskedFor) {
  const LocalPorts::Listing host{{port_in(PortState::down), port_in(PortState::active, {"mlx5_0", 2})}};
  EXPECT_THAT(verdict("", host), testing::IsEmpty());
  EXPECT_THAT(verdict("mlx5_0", host), testing::IsEmpty());
  EXPECT_THAT(verdict("mlx5_0:1", host), begins("cable: mlx5_0:1"));
  EXPECT_THAT(verdict("all", host), begins("cable: mlx5_0:1"));
  EXPECT_THAT(verdict("", host, "NDR"), begins("rate: mlx5_0:2"));
}

TEST(Readiness, ABrokenDeviceStopsOnlyThoseWhoAskForIt) {
  const LocalPorts::Listing host{{port_in(PortState::active)}, {"mlx5_1 is broken: it shows no ports"}};
  EXPECT_THAT(verdict("", host), testing::IsEmpty());
  EXPECT_THAT(verdict("mlx5_1", host), begins("driver: mlx5_1 is broken"));
  EXPECT_THAT(verdict("all", host), begins("driver: mlx5_1 is broken"));
}

TEST(Readiness, AnEthernetPortNeitherPassesNorHinders) {
  LocalPort ethernet = port_in(PortState::active, {"rxe0", 1});
  ethernet.is_infiniband = false;
  EXPECT_THAT(verdict("", {{ethernet}}), begins("driver: rxe0:1 is an Ethernet port"));
  EXPECT_THAT(verdict("", {{ethernet, port_in(PortState::down)}}), begins("cable: mlx5_0:1"));
  EXPECT_THAT(verdict("all", {{ethernet, port_in(PortState::active)}}), testing::IsEmpty());
}

}  // namespace
}  // namespace ibx
