// What the service asks of the SA when many requests come at once.
#include <gtest/gtest.h>

#include <random>

#include "acm/acm_bench.h"

namespace ibx::acm {
namespace {

using namespace std::chrono_literals;

// 432 hosts and 180 switches.
struct JobStart : testing::Test, AcmBench {
  JobStart() : AcmBench(12) {
    fabric.faults().tamper = [this](const sim::Delivery& request, sim::Message& reply) {
      if (request.mad.get(Mad::attribute) != PathRecord::id) return true;
      const bool is_table = request.mad.get(Mad::method) == Method::get_table;
      tables += is_table ? 1 : 0;
      return !on_path_reply || on_path_reply(is_table, reply);
    };
  }

  std::vector<Replies> ask_for_hosts(NodeIndex count) {
    std::vector<Replies> all;
    for (NodeIndex number = 2; number < 2 + count; ++number) all.push_back(send(by_lid(lid(number)).bytes()));
    return all;
  }

  size_t right_answers(NodeIndex count) {
    size_t right = 0;
    NodeIndex number = 2;
    for (const Replies& replies : ask_for_hosts(count)) {
      const auto reply = await(replies);
      EXPECT_EQ(status_of(reply), Status::success) << "host " << number;
      right += path_in(reply).get(PathRecord::dgid) == gid(number++) ? 1 : 0;
    }
    return right;
  }

  unsigned tables = 0;
  std::function<bool(bool is_table, sim::Message& reply)> on_path_reply;
};

TEST_F(JobStart, ASmallJobGoesSinglyAndAFewAtATime) {
  start();
  EXPECT_EQ(right_answers(120), 120);
  EXPECT_EQ(tables, 0);
  EXPECT_EQ(fabric.tally().peak_in_flight, config.options.sa_depth);
}

TEST_F(JobStart, ADepthPastTheKernelsWindowUsesAllOfItAndNoMore) {
  config.options.sa_depth = 32;
  start();
  EXPECT_EQ(right_answers(120), 120);
  EXPECT_EQ(fabric.tally().peak_in_flight, 16);
  EXPECT_EQ(fabric.tally().held_back, 0);
}

TEST_F(JobStart, ALargeJobFetchesOneTableThatAgreesWithSingleAnswers) {
  start();
  EXPECT_EQ(right_answers(430), 430);
  EXPECT_EQ(tables, 1);
  EXPECT_LT(path_queries(), 160);
  for (const NodeIndex number : {300, 431, 600}) {
    EXPECT_EQ(path_in(ask(by_gid(gid(number)))), path_in(ask(by_lid(lid(number), entry_flag::query_sa))));
  }
}

TEST_F(JobStart, MissesThatTrickleInFetchNoTable) {
  start();
  for (NodeIndex number = 2; number < 400; ++number) {
    EXPECT_EQ(dlid_in(ask(by_lid(lid(number)))), lid(number));
    loop.run_for(1s);
  }
  EXPECT_EQ(tables, 0);
}

TEST_F(JobStart, TheTableCanBeTurnedOff) {
  config.options.path_table = false;
  start();
  EXPECT_EQ(right_answers(430), 430);
  EXPECT_EQ(tables, 0);
}

TEST_F(JobStart, TheTableDoesNotAnswerForASpecialPath) {
  start();
  EXPECT_EQ(right_answers(430), 430);
  const uint64_t before = path_queries();
  ask(by_path(PathRecord().set(PathRecord::dlid, lid(400)).set(PathRecord::traffic_class, 8)));
  EXPECT_EQ(path_queries(), before + 1);
}

TEST_F(JobStart, AfterALostTableTheRestGoSingly) {
  on_path_reply = [](bool is_table, sim::Message&) { return !is_table; };
  start();
  EXPECT_EQ(right_answers(430), 430);
  EXPECT_EQ(tables, 1);
}

TEST_F(JobStart, ASilentSaIsAskedLittleAndEveryoneIsAnswered) {
  start();
  sa().set_quiet(true);
  const TimePoint began = loop.now();
  for (const Replies& replies : ask_for_hosts(400)) EXPECT_EQ(status_of(await(replies)), Status::timed_out);
  EXPECT_LE(loop.now() - began, config.options.sa_silence_limit() + config.options.timeout);
  EXPECT_LE(path_queries(), config.options.sa_depth + 3);
  sa().set_quiet(false);
  EXPECT_EQ(right_answers(100), 100);
}

TEST_F(JobStart, BusyAndWrongRepliesAreNeverKept) {
  start();
  on_path_reply = [](bool, sim::Message& reply) {
    write_bits(reply, Mad::status_word.offset, 16, mad_status::busy);
    return true;
  };
  EXPECT_EQ(status_of(ask(by_lid(lid(9)))), Status::timed_out);
  on_path_reply = [](bool, sim::Message& reply) {
    write_bits(reply, sa_mad::data.offset + PathRecord::dlid.offset, 16, 77);
    return true;
  };
  EXPECT_EQ(status_of(ask(by_lid(lid(9)))), Status::no_data);
  on_path_reply = {};
  const uint64_t before = path_queries();
  EXPECT_EQ(dlid_in(ask(by_lid(lid(9)))), lid(9));
  EXPECT_EQ(path_queries(), before + 1);
}

TEST(AcmJitter, NeighbouringHostsPauseForDifferentTimes) {
  std::set<Duration> pauses;
  for (uint64_t guid = 1; guid <= 100; ++guid) pauses.insert(Jitter(guid).around(100ms));
  EXPECT_GT(pauses.size(), 90);
  EXPECT_GE(*pauses.begin(), 50ms);
  EXPECT_LE(*pauses.rbegin(), 150ms);
}

TEST(AcmUnderFaults, EachRequestGetsOneReplyAndNoPathIsWrong) {
  size_t requests = 0, successes = 0;
  for (unsigned seed = 1; seed <= 10; ++seed) {
    AcmBench bench;
    bench.fabric.faults() = {.jitter = 5ms, .loss = 0.1, .busy = 0.1, .random_state = seed};
    bench.config.options.cache_size = 5;
    bench.start();
    std::mt19937 random(seed);
    std::vector<std::pair<NodeIndex, AcmBench::Replies>> asked;
    for (int step = 0; step < 300; ++step) {
      const NodeIndex number = random() % 16;
      const std::array flags{0U, 0U, entry_flag::no_delay, entry_flag::query_sa};
      asked.emplace_back(number, bench.send(by_lid(bench.lid(number), flags.at(random() % 4)).bytes()));
      if (random() % 20 == 0) bench.fabric.set_physical_state(bench.host(random() % 16), PhysicalState::polling);
      if (random() % 40 == 0) bench.service.value().reconfigure(bench.config);
      if (random() % 40 == 0) bench.sa().set_quiet(random() % 3 == 0);
      bench.loop.run_for(random() % 200 * 1ms);
    }
    bench.loop.run_for(5min);
    for (const auto& [number, replies] : asked) {
      ASSERT_EQ(replies->size(), 1) << "seed " << seed;
      if (status_of(replies->front()) != Status::success) continue;
      ++successes;
      EXPECT_EQ(path_in(replies->front()).get(PathRecord::dgid), bench.gid(number)) << "seed " << seed;
    }
    requests += asked.size();
  }
  // Hosts go down for good, and in some runs the SA is quiet almost throughout, so many requests fail rightly.
  EXPECT_GE(successes, requests / 5);
}

}  // namespace
}  // namespace ibx::acm
