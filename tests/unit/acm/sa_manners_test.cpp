// How the service treats an SA that is wary, or that has many hosts to serve.
#include <gtest/gtest.h>

#include <fstream>

#include "acm/acm_bench.h"

namespace ibx::acm {
namespace {

using namespace std::chrono_literals;

struct SaManners : testing::Test, AcmBench {
  SaManners() : AcmBench(10) { has_verbs = true; }

  // Enough of them to set off a table.
  Duration time_for_misses() {
    const TimePoint asked = loop.now();
    std::vector<Replies> all;
    for (NodeIndex number = 2; number < 250; ++number) all.push_back(send(by_gid(gid(number)).bytes()));
    for (const Replies& replies : all) EXPECT_EQ(status_of(await(replies)), Status::success);
    return loop.now() - asked;
  }
};

TEST_F(SaManners, HousekeepingThatIsDroppedHoldsUpNoMiss) {
  sa().set_enhanced_trust(true);
  config.options.route_lifetime = 1s;
  start();
  for (const Duration pause : std::initializer_list<Duration>{0s, 2s, 2s, 2s, 70s}) {
    loop.run_for(pause);
    EXPECT_LT(time_for_misses(), 100ms);
  }
  EXPECT_GT(sa().tally().requests[PortInfoRecord::id], 0);
  EXPECT_EQ(logged.find("backing off"), std::string::npos) << logged;
  EXPECT_EQ(sa().subscription_count(), 2);
  EXPECT_EQ(sa().join_count(), 1);
}

TEST_F(SaManners, WithTheKeyOfIbdiagConfTablesAreFetched) {
  const std::string file = testing::TempDir() + "acm_ibdiag.conf";
  std::ofstream(file) << "sa_key=0x1234\n";
  Warnings warnings;
  config.options = load_config({"/dev/null", "/dev/null", file}, warnings).value().options;
  std::ignore = std::remove(file.c_str());
  sa().set_enhanced_trust(true);
  sa().set_key(0x1234);
  start();
  time_for_misses();
  EXPECT_LT(path_queries(), 200);
}

TEST_F(SaManners, NoticesCanBeTurnedOffAndOn) {
  config.options.sa_notices = false;
  start();
  loop.run_for(10min);
  EXPECT_EQ(sa().tally().requests[InformInfo::id] + sa().tally().requests[InformInfoRecord::id], 0);
  for (const bool wanted : {true, false}) {
    config.options.sa_notices = wanted;
    service.value().reconfigure(config);
    loop.run_for(10min);
    EXPECT_EQ(sa().subscription_count(), wanted ? 2 : 0);
  }
}

}  // namespace
}  // namespace ibx::acm
