#include "sa/client.h"

#include <gmock/gmock.h>

#include "sim/subnet_administrator.h"
#include "support/sim_bench.h"
#include "wire/sa_tables.h"

namespace ibx {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Kind = SaFailure::Kind;

class SaClientTest : public testing::Test {
 protected:
  static constexpr size_t nodes = 36;

  sim::NodeFaults& sm_faults() { return bench.fabric.faults(bench.node("node00000")); }
  sim::SubnetAdministrator& administrator() { return *bench.fabric.agent<sim::SubnetAdministrator>(); }
  SaFailure table_failure() {
    const auto table = sa.fetch_table<NodeRecord>({});
    return table ? throw std::logic_error("the query succeeded") : table.error();
  }

  SimBench bench;
  SaClient sa{bench.engine};
};

TEST_F(SaClientTest, AGetWantsExactlyOneRecordAndATableAnyNumber) {
  const auto by_lid = [](Lid lid) { return SaQuery<NodeRecord>().where(NodeRecord::lid, lid); };
  EXPECT_EQ(sa.fetch(by_lid(bench.lid("leaf1-0"))).value().description_text(), "leaf1-0");
  EXPECT_TRUE(sa.fetch(by_lid(Lid{999})).error().no_records());
  EXPECT_EQ(sa.fetch<NodeRecord>({}).error().status, sa_status::too_many_records);
  EXPECT_TRUE(sa.fetch_table(by_lid(Lid{999})).value().empty());
  EXPECT_EQ(sa.fetch_table<NodeRecord>({}).value().size(), nodes);
}

TEST_F(SaClientTest, ALostTableIsAskedForOnceMore) {
  sm_faults().drop_next = 1;
  EXPECT_EQ(sa.fetch_table<NodeRecord>({}).value().size(), nodes);
  EXPECT_EQ(bench.engine.tally().sent, 3U);  // one asks whether the SA is up
}

TEST_F(SaClientTest, ASlowTableIsWaitedFor) {
  sm_faults().delay = 3500ms;
  EXPECT_EQ(sa.fetch_table<NodeRecord>({}).value().size(), nodes);
}

TEST_F(SaClientTest, ATimeoutNamesWhoWasAskedAndTheLikelyCauses) {
  administrator().set_quiet(true);
  const SaFailure failure = table_failure();
  EXPECT_TRUE(failure.sa_absent());
  EXPECT_THAT(failure.message, testing::MatchesRegex("NodeRecord from the SA at LID 1 through sim0:1: .*stopped.*"));
  EXPECT_EQ(bench.engine.tally().sent, 3U);  // one asks whether the SA is up
  EXPECT_EQ(bench.loop.elapsed(), 5s);
}

TEST_F(SaClientTest, BusyIsRetriedForAWhile) {
  sm_faults().busy_next = 3;
  EXPECT_EQ(sa.fetch_table<NodeRecord>({}).value().size(), nodes);
  sm_faults().busy_next = 100;
  EXPECT_EQ(table_failure().kind, Kind::busy);
}

TEST_F(SaClientTest, ARedirectIsFollowed) {
  sm_faults().redirect = Endpoint{.lid = bench.lid("node00000"), .qp = 7};
  EXPECT_EQ(sa.fetch_table<NodeRecord>({}).value().size(), nodes);
  EXPECT_EQ(bench.engine.tally().sent, 2U);
}

TEST_F(SaClientTest, KeysAreSentAndTheirLackExplained) {
  EXPECT_THAT(sa.fetch_table<PKeyTableRecord>({}).error().message, HasSubstr("those who give its SM_Key"));
  EXPECT_FALSE(SaClient(bench.engine, {.sm_key = 1}).fetch_table<PKeyTableRecord>({}).value().empty());
  EXPECT_THAT(SaClient(bench.engine, {.sm_key = 2}).fetch_table<PKeyTableRecord>({}).error().message,
              HasSubstr("the SM_Key may be wrong"));
}

TEST_F(SaClientTest, AShortReplyIsAFailureAndNotAnEmptyTable) {
  bench.fabric.faults().tamper = [](const sim::Delivery& /*request*/, sim::Message& reply) {
    reply.resize(40);
    return true;
  };
  EXPECT_EQ(table_failure().kind, Kind::bad_reply);
}

TEST_F(SaClientTest, FollowsTheManagerToAnotherPort) {
  bench.fabric.stop_sm(bench.port("node00000", 1));
  bench.fabric.start_sm(bench.port("node00009", 1));
  bench.loop.run_for(1s);
  EXPECT_EQ(sa.fetch<SmInfoRecord>({}).value().get(SmInfoRecord::lid), bench.lid("node00009"));
}

TEST_F(SaClientTest, SaysWhenTheLinkIsDownOrTheDeviceGone) {
  bench.fabric.unlink(bench.port("node00000", 1));
  bench.loop.run_for(1s);
  EXPECT_THAT(table_failure().message, HasSubstr("the link of sim0:1 is down"));
  bench.fabric.remove_device(bench.node("node00000"));
  EXPECT_EQ(table_failure().kind, Kind::local);
}

TEST_F(SaClientTest, CancelledCallsNeverComplete) {
  int completions = 0;
  const auto count = [&completions](const auto& /*result*/) { ++completions; };
  sm_faults().drop_next = 1;
  const SaCallId lost = sa.get_table<NodeRecord>({}, count);
  SaClient(bench.engine).get_table<NodeRecord>({}, count);
  sm_faults().delay = 2s;
  bench.loop.run_for(1500ms);
  sa.cancel(lost);  // in its second chance
  bench.loop.run_for(10s);
  EXPECT_EQ(completions, 0);
}

TEST(SaClientWithoutSm, SendsNothingAndCompletesFromTheLoop) {
  SimBench bench(sim::fat_tree(2), {.managed = false});
  SaClient sa(bench.engine);
  std::optional<SaFailure> failure;
  sa.get<NodeRecord>({}, [&failure](const SaResult<NodeRecord>& result) { failure = result.error(); });
  EXPECT_FALSE(failure);
  bench.loop.run_for(1ms);
  EXPECT_EQ(failure.value_or(SaFailure()).kind, Kind::no_sm);
  EXPECT_EQ(bench.engine.tally().sent, 0U);
}

}  // namespace
}  // namespace ibx
