#include <gmock/gmock.h>

#include <set>

#include "mad/smp.h"
#include "support/sim_bench.h"

namespace ibx {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using Why = MadFailure::Kind;

// A port whose far side is the test: it keeps what is sent, and answers when told to.
class ScriptedPort final : public Transport {
 public:
  struct Sent {
    Endpoint to;
    Mad mad;
    int64_t millisecond;
    Duration listen;
  };

  explicit ScriptedPort(VirtualLoop& loop) : loop_(loop) {}

  [[nodiscard]] const LocalPort& port() const override { return port_; }
  Result<> refresh() override { return {}; }
  void set_receiver(Receiver* chosen) override { receiver = chosen; }
  Result<> serve(MadClass /*mad_class*/, Method /*method*/) override { return {}; }
  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override {
    if (refuses) return fail("the queue is full");
    sent.push_back({to, mad, to_milliseconds(loop_.elapsed()), listen});
    return {};
  }

  [[nodiscard]] Mad response(size_t index, uint16_t status = 0) const {
    return sim::response_to(sent.at(index).mad, status);
  }
  void deliver(const Mad& mad, size_t size = Mad::size) const {
    receiver->on_message({}, Bytes(mad.bytes).first(size));
  }

  std::vector<Sent> sent;
  Receiver* receiver = nullptr;
  bool refuses = false;

 private:
  VirtualLoop& loop_;
  LocalPort port_;
};

struct EngineTest : testing::Test {
  static Request get(uint16_t lid) { return smp_get(SmpAddress::by_lid(Lid{lid}), NodeInfo::id); }
  static Request gmp(MadClass mad_class, Method method) {
    return {.to = {.lid = Lid{5}}, .mad = Mad::request(mad_class, method, 0x12), .target = Target::node(5)};
  }

  RequestId submit(const Request& request) {
    return engine.submit(request, [this](const MadResult<Reply>& result) {
      result ? void(++answered) : failures.push_back(result.error().kind);
    });
  }
  [[nodiscard]] std::vector<int64_t> send_times() const {
    std::vector<int64_t> times;
    for (const auto& each : port.sent) times.push_back(each.millisecond);
    return times;
  }

  VirtualLoop loop;
  ScriptedPort port{loop};
  Engine engine{loop, port};
  unsigned answered = 0;
  std::vector<Why> failures;
};

TEST_F(EngineTest, ResendsAGetEarlyAndListensLongOnlyFirstAndLast) {
  const MadResult<Reply> result = engine.call(get(1));
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().kind, Why::timeout);
  EXPECT_THAT(send_times(), ElementsAre(0, 20, 80, 180, 320, 500));
  EXPECT_EQ(loop.elapsed(), 1500ms);
  std::vector<Duration> listens;
  for (const auto& each : port.sent) listens.push_back(each.listen);
  EXPECT_THAT(listens, ElementsAre(1s, 20ms, 20ms, 20ms, 20ms, 1s));
  std::set<uint64_t> ids;
  for (const auto& each : port.sent) ids.insert(each.mad.get(Mad::transaction));
  EXPECT_EQ(ids.size(), port.sent.size());
}

TEST_F(EngineTest, TakesALateAnswerToTheFirstAttemptAndIgnoresTheRest) {
  submit(get(1));
  loop.run_for(900ms);
  for (size_t index = 0; index < port.sent.size(); ++index) port.deliver(port.response(index));
  loop.run_for(5s);
  EXPECT_EQ(answered, 1);
  EXPECT_THAT(failures, ElementsAre());
}

TEST_F(EngineTest, NeverRepeatsASet) {
  EXPECT_FALSE(engine.call(gmp(MadClass::performance, Method::set)));
  EXPECT_THAT(send_times(), ElementsAre(0));
}

TEST_F(EngineTest, RepeatsAGetTableOnlyAfterTheWholeTimeout) {
  EXPECT_FALSE(engine.call(gmp(MadClass::sa, Method::get_table)));
  EXPECT_THAT(send_times(), ElementsAre(0, 1000, 2000));
}

TEST_F(EngineTest, RepeatsAnSaGetOnlyAfterTheWholeTimeout) {
  EXPECT_FALSE(engine.call(gmp(MadClass::sa, Method::get)));
  EXPECT_THAT(send_times(), ElementsAre(0, 1000, 2000));
}

TEST_F(EngineTest, SilenceInOneClassFailsNothingOfAnother) {
  for (int count = 0; count < 3; ++count) submit(gmp(MadClass::nvidia, Method::get));
  EXPECT_EQ(port.sent.size(), 1);
  loop.run_for(1499ms);
  size_t next = port.sent.size();
  for (int count = 0; count < 20; ++count) submit(gmp(MadClass::performance, Method::get));
  loop.run_for(2ms);
  EXPECT_EQ(failures, std::vector(3, Why::timeout));
  for (; next < port.sent.size(); ++next) port.deliver(port.response(next));
  EXPECT_EQ(answered, 20);
}

TEST(MadRequest, CarriesTheVersionAndOuiOfItsClass) {
  const Mad ping = Mad::request(MadClass::ping, Method::get, 0);
  EXPECT_THAT(std::vector(ping.bytes.begin() + 36, ping.bytes.begin() + 41), ElementsAre(0, 0x00, 0x14, 0x05, 0));
  EXPECT_EQ(ping.get(Mad::class_version), 1);
  EXPECT_EQ(Mad::request(MadClass::sa, Method::get, 0).get(Mad::class_version), 2);
}

TEST_F(EngineTest, KeepsToTheLimitsForEachNodeAndOverall) {
  for (int count = 0; count < 10; ++count) submit(get(1));
  EXPECT_EQ(port.sent.size(), 2);
  for (uint16_t lid = 2; lid < 100; ++lid) submit(get(lid));
  EXPECT_EQ(port.sent.size(), 32);
  port.deliver(port.response(5));
  EXPECT_EQ(port.sent.size(), 33);
}

TEST_F(EngineTest, ProbesGoBeforeWaitingNodesButOnlySixAtOnce) {
  for (uint16_t lid = 1; lid <= 100; ++lid) submit(get(lid));
  for (uint16_t lid = 201; lid <= 210; ++lid) {
    Request probe = get(lid);
    probe.target = {};
    submit(probe);
  }
  for (size_t index = 0; index < 7; ++index) port.deliver(port.response(index));
  std::vector<unsigned> lids;
  for (size_t index = 32; index < port.sent.size(); ++index) lids.push_back(raw(port.sent[index].to.lid));
  EXPECT_THAT(lids, ElementsAre(201, 202, 203, 204, 205, 206, 33));
}

TEST_F(EngineTest, OverdueRequestsNoLongerCountAsInFlight) {
  for (uint16_t lid = 1; lid <= 33; ++lid) submit(get(lid));
  loop.run_for(11ms);
  EXPECT_EQ(port.sent.back().to.lid, Lid{33});
}

TEST_F(EngineTest, ASilentNodeCostsOneWaitForItsWholeQueue) {
  for (int count = 0; count < 40; ++count) submit(get(1));
  loop.run_until([&] { return failures.size() == 40; });
  EXPECT_EQ(loop.elapsed(), 1500ms);
}

TEST_F(EngineTest, AsksAgainAfterBusyButNotForEver) {
  submit(gmp(MadClass::performance, Method::set));
  for (size_t index = 0; failures.empty(); ++index) {
    loop.run_until([&] { return port.sent.size() > index; });
    port.deliver(port.response(index, mad_status::busy));
  }
  EXPECT_THAT(send_times(), ElementsAre(0, 10, 30, 70, 150, 310, 630));
  EXPECT_THAT(failures, ElementsAre(Why::busy));
}

TEST_F(EngineTest, FollowsRedirectsUpToALimit) {
  submit(gmp(MadClass::performance, Method::get));
  ClassPortInfo elsewhere;
  elsewhere.set(ClassPortInfo::redirect_lid, Lid{9}).set(ClassPortInfo::redirect_qp, 77);
  for (size_t index = 0; failures.empty(); ++index) {
    loop.run_until([&] { return port.sent.size() > index; });
    port.deliver(port.response(index, mad_status::redirect).set_bytes(Mad::performance_data, elsewhere.bytes));
  }
  ASSERT_EQ(port.sent.size(), 4);
  EXPECT_EQ(port.sent[1].to, (Endpoint{.lid = Lid{9}, .qp = 77}));
  EXPECT_THAT(failures, ElementsAre(Why::too_many_redirects));
}

TEST_F(EngineTest, RefusesRepliesThatDoNotFitTheQuestion) {
  for (uint16_t lid = 1; lid <= 4; ++lid) submit(get(lid));
  port.deliver(port.response(0).set(Mad::attribute, PortInfo::id));
  port.deliver(port.response(1), Mad::header_size);
  port.deliver(port.response(2, mad_status::bad_attribute));
  port.deliver(port.response(3).set(Mad::mad_class, MadClass::sa));
  EXPECT_THAT(failures, ElementsAre(Why::bad_reply, Why::bad_reply, Why::status));
  EXPECT_EQ(answered, 0);
}

TEST_F(EngineTest, ACancelledRequestIsNeitherSentAgainNorCompleted) {
  const std::array ids{submit(get(1)), submit(get(1)), submit(get(1))};
  for (const RequestId id : ids) engine.cancel(id);
  port.deliver(port.response(0));
  loop.run_for(5s);
  EXPECT_EQ(answered + failures.size(), 0);
  EXPECT_EQ(port.sent.size(), 2);
}

TEST_F(EngineTest, ARequestCancelledAfterBusyIsNotSentAgain) {
  const RequestId id = submit(gmp(MadClass::performance, Method::set));
  port.deliver(port.response(0, mad_status::busy));
  engine.cancel(id);
  loop.run_for(5s);
  EXPECT_EQ(port.sent.size(), 1);
}

TEST_F(EngineTest, ARequestCancelledWhileItsResendWaitsIsNotSentAgain) {
  std::vector<RequestId> ids;
  for (uint16_t lid = 1; lid <= 300; ++lid) ids.push_back(submit(get(lid)));
  loop.run_for(1200ms);
  const size_t sent_before = port.sent.size();
  for (const RequestId id : ids) engine.cancel(id);
  loop.run_for(10s);
  EXPECT_EQ(port.sent.size(), sent_before);
  submit(get(300));
  EXPECT_EQ(port.sent.size(), sent_before + 1);
}

TEST_F(EngineTest, CancellingDoesNotMakeANodeSilent) {
  const std::array ids{submit(get(1)), submit(get(1))};
  for (int count = 0; count < 4; ++count) submit(get(1));
  for (const RequestId id : ids) engine.cancel(id);
  loop.run_for(25ms);
  for (size_t index = 2; index < port.sent.size(); ++index) port.deliver(port.response(index));
  EXPECT_EQ(answered, 4);
}

TEST_F(EngineTest, ReportsAFailedSendFromTheLoop) {
  port.refuses = true;
  submit(get(1));
  EXPECT_THAT(failures, ElementsAre());
  loop.run_for(1ms);
  EXPECT_THAT(failures, ElementsAre(Why::local));
}

TEST_F(EngineTest, FailsEverythingAtOnceWhenThePortIsLost) {
  for (uint16_t count = 0; count < 200; ++count) submit(get(count % 50));
  port.receiver->on_port_lost({"the device is gone"});
  loop.run_for(1ms);
  EXPECT_EQ(failures, std::vector(200, Why::local));
  EXPECT_THAT(describe(engine.call(get(1)).error()), testing::HasSubstr("the device is gone"));
}

TEST(Engine, PutsTheMKeyIntoSmpsOnly) {
  VirtualLoop loop;
  ScriptedPort port(loop);
  Engine engine(loop, port, {.retries = 0, .m_key = 0x1234});
  EXPECT_FALSE(engine.call(EngineTest::get(1)));
  EXPECT_FALSE(engine.call(EngineTest::gmp(MadClass::performance, Method::get)));
  ASSERT_EQ(port.sent.size(), 2);
  EXPECT_EQ(port.sent[0].mad.get(Mad::m_key), 0x1234);
  EXPECT_EQ(port.sent[1].mad.get(Mad::m_key), 0);
}

}  // namespace
}  // namespace ibx
