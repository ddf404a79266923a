#include "history/recorder.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "collect/watch.h"
#include "history/record.h"
#include "support/counter_bench.h"

namespace ibx::history {
namespace {

using check::Kind;
using testing::ElementsAre;
using testing::IsEmpty;
using namespace std::chrono_literals;

struct RecorderTest : testing::Test, CounterBench {
  RecorderTest() { sweep(); }
  ~RecorderTest() override { std::filesystem::remove_all(state); }

  static std::string scratch_folder() {
    std::string name = testing::TempDir() + "ibx-state-XXXXXX";
    return mkdtemp(name.data());
  }

  Snapshot look() {
    loop.run_for(1s);
    return take_snapshot(engine, {.parts = criteria.parts()});
  }

  void sweep() {
    if (!recorder) {
      recorder.emplace(
          RecorderOptions{state, limit, 1min, true, [this](std::string_view line) { log.emplace_back(line); }});
    }
    recorder->take(look(), criteria, true, now += 15s);
  }

  void flap(std::string_view name, PortNumber number) {
    const PortRef near = port(name, number), far = fabric.link_peer(near).value();
    fabric.unlink(near);
    fabric.link(near, far);
  }

  [[nodiscard]] std::string folder() const { return list_records(state).value().at(0); }

  [[nodiscard]] std::vector<Event> events(Period window = {}) const {
    std::vector<Event> all;
    Record record = Record::read(folder(), window).value();
    record.for_each([&all](Event event) { all.push_back(std::move(event)); });
    EXPECT_THAT(record.warnings(), IsEmpty());
    return all;
  }

  [[nodiscard]] std::vector<Kind> kinds() const {
    std::vector<Kind> all;
    for (const Event& event : events()) all.push_back(event.finding.kind);
    return all;
  }

  std::string state = scratch_folder();
  size_t limit = mebibyte;
  check::Criteria criteria;
  WallTime now = as_stored(wall_clock() - 12h);
  std::vector<std::string> log;
  std::optional<Recorder> recorder;
};

TEST_F(RecorderTest, WritesOnlyTheHeartbeatWhileAllIsQuiet) {
  const auto times = [this] {
    std::map<std::string, std::filesystem::file_time_type> all;
    for (const auto& file : std::filesystem::directory_iterator(folder())) all[file.path()] = file.last_write_time();
    all.erase(heartbeat_path(folder()));
    return all;
  };
  const auto before = times();
  sweep();
  sweep();
  EXPECT_EQ(times(), before);
  EXPECT_EQ(read_heartbeat(folder()).value().time, now);
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST_F(RecorderTest, OnlyAJamThatLastsIsAnEvent) {
  const auto sweeps_with_stall = [this](unsigned sweeps, double share) {
    for (const PortRef at : {port("node00002", 1), port("leaf0-1", 2)}) {
      agent().set_rate(at, Counter::xmit_wait, share * 12.5e9 / 8);
    }
    const auto read = [this] { return take_snapshot(engine, {.parts = criteria.parts(true)}); };
    for (Snapshot before = read(); sweeps-- != 0;) {
      loop.run_for(15s);
      Snapshot after = read();
      recorder->take(after, criteria, false, now += 15s, deltas_between(*before.counters, *after.counters));
      before = std::move(after);
    }
  };
  sweeps_with_stall(LongJams::sweeps_to_begin - 1, 0.5);
  sweeps_with_stall(1, 0);
  EXPECT_THAT(kinds(), IsEmpty());
  sweeps_with_stall(LongJams::sweeps_to_begin, 0.5);
  sweeps_with_stall(1, 0);
  sweeps_with_stall(1, 0.5);
  EXPECT_FALSE(events().at(0).ended);
  sweeps_with_stall(LongJams::sweeps_to_end, 0);
  ASSERT_THAT(kinds(), ElementsAre(Kind::congestion));
  const Event event = events().at(0);
  EXPECT_EQ(event.ended, now);
  EXPECT_EQ(event.finding.root, "slow_host");
  EXPECT_THAT(event.finding.hosts(), ElementsAre("node00003"));
  EXPECT_EQ(event.finding.held_back.at(0).host, "node00002");
}

TEST_F(RecorderTest, ALinkThatFallsAndReturnsThroughInitIsOneEventWithOneFall) {
  const PortRef near = port("leaf1-0", 3), far = fabric.link_peer(near).value();
  fabric.unlink(near);
  sweep();
  const WallTime fell = now;
  fabric.link(near, far);
  loop.run_for(1s);
  fabric.hold_in_init(near);
  sweep();
  for (const PortRef end : {near, far}) fabric.edit_info(end).set(PortInfo::state, PortState::active);
  sweep();
  const WallTime returned = now;
  sweep();
  ASSERT_THAT(kinds(), ElementsAre(Kind::missing_link));
  const Event event = events().front();
  EXPECT_EQ(std::tuple(event.began_after, event.began, event.ended), std::tuple(fell - 15s, fell, returned));
  EXPECT_THAT(event.falls, ElementsAre(1));
  EXPECT_THAT(events({fell + 1s, fell + 2s}), testing::SizeIs(1));
  EXPECT_THAT(events({returned + 1s}), IsEmpty());
}

TEST_F(RecorderTest, FallsBetweenSweepsMakeAFlappingLinkForADayAndRebootsDoNot) {
  for (int round = 0; round < 2; ++round) {
    flap("leaf1-0", 3);
    fabric.restart(node("node00009"));
    sweep();
    sweep();
  }
  EXPECT_THAT(kinds(),
              ElementsAre(Kind::link_went_down, Kind::rebooted_hosts, Kind::link_went_down, Kind::rebooted_hosts));
  const auto findings_at = [this](WallTime time) {
    Snapshot snapshot = look();
    snapshot.time = time;
    const Recollection past = recall(state, {&snapshot, 1}, {}).value();
    return check::diagnose(snapshot, criteria, past.fabrics[0].added_to({})).findings;
  };
  const auto findings = findings_at(now);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].kind, Kind::flapping_link);
  EXPECT_EQ(findings[0].ends()[0]->name, "leaf1-0");
  EXPECT_THAT(findings_at(now + 24h), IsEmpty());
}

TEST_F(RecorderTest, AFallThatOneEndShowsASweepBeforeTheOtherCountsOnce) {
  set("leaf1-0", 3, Counter::link_downed, 1);
  sweep();
  agent().set(fabric.link_peer(port("leaf1-0", 3)).value(), Counter::link_downed, 1);
  sweep();
  sweep();
  ASSERT_THAT(kinds(), ElementsAre(Kind::link_went_down));
  EXPECT_THAT(events()[0].falls, ElementsAre(1));
}

TEST_F(RecorderTest, ADeadLeafIsOneEventAndDoesNotEndThatOfAHostBehindIt) {
  fabric.unlink(port("leaf1-0", 1));
  sweep();
  std::vector<Link> cables;
  for (PortNumber number = 2; number <= 4; ++number) {
    cables.push_back({port("leaf1-0", number), fabric.link_peer(port("leaf1-0", number)).value()});
    fabric.unlink(cables.back().a);
  }
  sweep();
  for (const Link& cable : cables) fabric.link(cable.a, cable.b);
  sweep();
  sweep();
  ASSERT_THAT(kinds(), ElementsAre(Kind::missing_node, Kind::missing_node));
  EXPECT_THAT(events()[0].finding.hosts(), ElementsAre("node00004"));
  EXPECT_FALSE(events()[0].ended);
  EXPECT_THAT(events()[1].finding.hosts(), testing::Contains("node00005"));
  EXPECT_TRUE(events()[1].ended);
}

TEST_F(RecorderTest, ABurstOfErrorsIsOneEventWithAllThatWasGained) {
  for (const uint64_t errors : {20, 50, 50}) {
    set("leaf2-0", 4, Counter::symbol_errors, errors);
    sweep();
  }
  ASSERT_THAT(kinds(), ElementsAre(Kind::new_errors));
  EXPECT_EQ(events()[0].finding.counters.at(0).gained, 50);
  EXPECT_EQ(events()[0].ended, now);
}

TEST_F(RecorderTest, ALinkThatSlowsIsAnEventEvenWhereAllOthersDoToo) {
  for (const Link& link : fabric.graph().links()) {
    for (const PortRef end : {link.a, link.b}) {
      store_rate({1, fabric.graph().rate(end).speed}, fabric.edit_info(end), fabric.edit_info(fabric.end_port(end)));
    }
  }
  sweep();
  sweep();
  ASSERT_THAT(kinds(), ElementsAre(Kind::narrow_link));
  EXPECT_FALSE(events()[0].ended);
}

TEST_F(RecorderTest, ARestartKeepsEventsOpenAndSeesWhatHappenedMeanwhileAndATornLineCostsNothingElse) {
  fabric.unlink(port("leaf1-0", 3));
  sweep();
  const WallTime stopped = now;
  recorder.reset();
  std::ofstream(segments_in(folder()).back().path, std::ios::app) << "0badc0de\tevent\t17";
  flap("leaf2-0", 3);
  now += 1h;
  sweep();
  ASSERT_THAT(kinds(), ElementsAre(Kind::missing_link, Kind::link_went_down));
  EXPECT_FALSE(events()[0].ended);
  EXPECT_EQ(events()[1].began_after, stopped);
  const Record record = Record::read(folder(), {stopped - 1s, now - 1s}).value();
  ASSERT_EQ(record.unwatched().size(), 1);
  EXPECT_EQ(record.unwatched()[0].began, stopped);
  EXPECT_EQ(record.unwatched()[0].ended, now);
}

TEST_F(RecorderTest, AFullRecordLosesItsOldestEventsButNoneThatLasts) {
  limit = 12'000;
  recorder.reset();
  fabric.unlink(port("leaf3-0", 3));
  for (int round = 0; round < 40; ++round) {
    flap("leaf1-0", 3);
    sweep();
  }
  uintmax_t size = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder())) size += file.file_size();
  EXPECT_LE(size, limit);
  const std::vector<Event> all = events();
  EXPECT_THAT(all.size(), testing::AllOf(testing::Gt(5), testing::Lt(40)));
  EXPECT_EQ(all.front().finding.kind, Kind::missing_link);
  EXPECT_EQ(all.back().began, now);
}

TEST_F(RecorderTest, WhatAFullDiskRefusesIsWrittenLater) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const WallTime vouched = now;
  setrlimit(RLIMIT_FSIZE, &small);
  for (int round = 0; round < 2; ++round) {
    flap("leaf1-0", 3);
    sweep();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(read_heartbeat(folder()).value().time, vouched);
  EXPECT_THAT(kinds(), IsEmpty());
  sweep();
  EXPECT_THAT(kinds(), ElementsAre(Kind::link_went_down, Kind::link_went_down));
}

TEST_F(RecorderTest, ASecondRecorderWritesNothingUntilTheFirstHasGone) {
  Recorder second({state, limit, 1min, true, [](std::string_view) {}});
  flap("leaf1-0", 3);
  second.take(look(), criteria, true, now + 1s);
  EXPECT_THAT(kinds(), IsEmpty());
  sweep();
  recorder.reset();
  flap("leaf2-0", 3);
  second.take(look(), criteria, true, now + 1s);
  EXPECT_THAT(kinds(), ElementsAre(Kind::link_went_down, Kind::link_went_down));
}

TEST_F(RecorderTest, AnAcceptanceEndsTheEventOfARetiredHost) {
  fabric.unlink(port("leaf1-0", 1));
  sweep();
  AcceptedFabric accepted = AcceptedFabric::of(look());
  accepted.time = now + 1s;
  ASSERT_TRUE(write_accepted(state, {&accepted, 1}));
  sweep();
  ASSERT_THAT(kinds(), ElementsAre(Kind::missing_node));
  EXPECT_EQ(events()[0].ended, now);
  EXPECT_FALSE(recorder->remembered().graph().find(guid("node00004")));
}

}  // namespace
}  // namespace ibx::history
