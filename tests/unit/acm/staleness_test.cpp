// When the service stops believing what it has cached.
#include <gmock/gmock.h>

#include <fstream>

#include "acm/acm_bench.h"

namespace ibx::acm {
namespace {

using namespace std::chrono_literals;

struct Staleness : testing::Test, AcmBench {
  bool is_cached(NodeIndex destination) {
    const uint64_t before = path_queries();
    return dlid_in(ask(by_gid(gid(destination)))) == lid(destination) && path_queries() == before;
  }

  void start_with_paths_to_8_and_9() {
    start();
    ask(by_gid(gid(8)));
    ask(by_gid(gid(9)));
  }

  // Gives the switch port, for fabric.link().
  PortRef unplug(NodeIndex number) {
    const PortRef far = fabric.link_peer(host(number)).value();
    fabric.unlink(far);
    return far;
  }
};

TEST_F(Staleness, PathsExpire) {
  start_with_paths_to_8_and_9();
  loop.run_for(29min);
  EXPECT_TRUE(is_cached(9));
  loop.run_for(2min);
  EXPECT_FALSE(is_cached(9));
}

TEST_F(Staleness, AFullCacheDropsWhatWasUsedLongestAgo) {
  config.options.cache_size = 2;
  start_with_paths_to_8_and_9();
  ask(by_gid(gid(8)));
  ask(by_gid(gid(10)));
  EXPECT_TRUE(is_cached(8));
  EXPECT_FALSE(is_cached(9));
}

TEST_F(Staleness, ANoticeDropsOnlyThePathsToItsPort) {
  start_with_paths_to_8_and_9();
  const PortRef port = host(9);
  const Gid gone = gid(9);
  const PortRef far = unplug(9);
  loop.run_for(1ms);
  EXPECT_EQ(status_of(ask(by_gid(gone))), Status::no_data);
  EXPECT_TRUE(is_cached(8));
  fabric.set_lid(port, Lid{500});
  fabric.link(far, port);
  loop.run_for(100ms);
  EXPECT_EQ(dlid_in(ask(by_gid(gone))), Lid{500});
  EXPECT_EQ(sa().tally().reports_confirmed, 2);
}

TEST_F(Staleness, ANoticeFromAnyoneButTheSmIsIgnored) {
  start_with_paths_to_8_and_9();
  const auto notice = Notice().set(Notice::is_generic, true).set(Notice::trap, 65).set(Notice::gid, gid(9));
  const Mad report = Mad::request(MadClass::sa, Method::report, Notice::id).set_bytes(sa_mad::data, notice.bytes);
  fabric.send_unsolicited(host(5), lid(1), report);
  loop.run_for(1ms);
  EXPECT_TRUE(is_cached(9));
  fabric.send_unsolicited(host(0), lid(1), report);
  loop.run_for(1ms);
  EXPECT_FALSE(is_cached(9));
}

TEST_F(Staleness, AnAnswerThatANoticeHasOvertakenIsNotKept) {
  PathCache cache;
  cache.set_limits(10, std::nullopt);
  const PathQuery query = PathQuery::to(lid(9), 0xffff);
  const PathRecord path = PathRecord().set(PathRecord::dgid, gid(9));
  const PathCache::Stamp asked = cache.stamp();
  cache.forget(gid(9).guid);
  cache.store(query, path, asked, loop.now());
  EXPECT_EQ(cache.find(query, loop.now()), nullptr);
  cache.store(query, path, cache.stamp(), loop.now());
  for (uint64_t other = 1; other < 10'000; ++other) cache.forget(Guid{other});
  EXPECT_NE(cache.find(query, loop.now()), nullptr);
}

TEST_F(Staleness, ANewLidOfOurOwnDropsEverything) {
  start_with_paths_to_8_and_9();
  fabric.set_lid(host(1), Lid{400});
  loop.run_for(1100ms);
  EXPECT_EQ(path_in(ask(by_gid(gid(9)))).get(PathRecord::slid), Lid{400});
}

TEST_F(Staleness, AnotherSmDropsEverything) {
  start_with_paths_to_8_and_9();
  fabric.stop_sm(host(0));
  fabric.start_sm(host(4));
  loop.run_for(1100ms);
  EXPECT_FALSE(is_cached(9));
  EXPECT_TRUE(is_cached(9));
}

TEST_F(Staleness, TheCacheServesWhileTheSmIsAwayAndGoesWhenItHasRestarted) {
  start_with_paths_to_8_and_9();
  sa().set_quiet(true);
  loop.run_for(5min);
  EXPECT_TRUE(is_cached(9));
  sa().forget_subscriptions();
  sa().set_quiet(false);
  loop.run_for(100s);
  EXPECT_FALSE(is_cached(9));
  EXPECT_EQ(sa().subscription_count(), 2);
}

TEST_F(Staleness, AReloadKeepsTheCacheAndLeavingUnsubscribes) {
  start_with_paths_to_8_and_9();
  service.value().reconfigure(config);
  EXPECT_TRUE(is_cached(9));
  service.value().leave();
  loop.run_for(50ms);
  EXPECT_EQ(sa().subscription_count(), 0);
}

TEST_F(Staleness, LosingTheDeviceAnswersThoseWhoWait) {
  start();
  sa().set_quiet(true);
  const Replies replies = send(by_lid(lid(9)).bytes());
  fabric.remove_device(1);
  devices.clear();
  EXPECT_EQ(status_of(await(replies)), Status::not_connected);
  loop.run_for(1min);
  EXPECT_EQ(replies->size(), 1);
  EXPECT_EQ(service.value().port_count(), 0);
}

TEST_F(Staleness, APreloadServesUntilTheFabricChanges) {
  config.options.preload_routes = true;
  config.options.route_file = testing::TempDir() + "acm_staleness_routes";
  std::ofstream(config.options.route_file) << fmt::format(
      "Channel Adapter {0}, base LID {1}, LMC 0, port 1\n{3} : 5 : 4 : 16\n"
      "Channel Adapter {2}, base LID {3}, LMC 0, port 1\n",
      to_string(gid(1).guid), raw(lid(1)), to_string(gid(9).guid), raw(lid(9)));
  start();
  EXPECT_EQ(path_in(ask(by_gid(gid(9)))).get(PathRecord::sl), 5);
  EXPECT_EQ(path_in(ask(by_lid(lid(9)))).get(PathRecord::dgid), gid(9));
  EXPECT_EQ(path_queries(), 0);
  patch = [](LocalPort& port) { port.sm_sl = 1; };
  loop.run_for(1100ms);
  EXPECT_EQ(path_in(ask(by_gid(gid(9)))).get(PathRecord::sl), 0);
  std::ignore = std::remove(config.options.route_file.c_str());
}

TEST(AcmAtBoot, TheDeviceAndTheSmArePickedUp) {
  AcmBench bench(4, {.managed = false});
  bench.devices.clear();
  bench.start();
  EXPECT_EQ(status_of(bench.ask(by_gid(bench.gid(9)))), Status::not_connected);
  bench.devices["sim0"] = bench.host(1);
  bench.loop.run_for(2s);
  EXPECT_EQ(status_of(bench.ask(by_gid(bench.gid(9)))), Status::not_connected);
  bench.fabric.start_sm(bench.host(0));
  bench.sa().set_quiet(true);  // a long first sweep
  bench.loop.run_for(30s);
  bench.sa().set_quiet(false);
  bench.loop.run_for(2min);
  EXPECT_EQ(bench.sa().subscription_count(), 2);
  EXPECT_EQ(dlid_in(bench.ask(by_address(named("me")))), bench.lid(1));
  EXPECT_EQ(bench.path_queries(), 0);
  EXPECT_EQ(dlid_in(bench.ask(by_gid(bench.gid(9)))), bench.lid(9));
}

}  // namespace
}  // namespace ibx::acm
