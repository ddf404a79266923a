#include "base/event_loop.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"

namespace ibx {
namespace {

using namespace std::chrono_literals;

TEST(AsioLoop, RunsTimersInOrderAndNotThoseCancelled) {
  const auto loop = make_asio_loop();
  const TimePoint start = loop->now();
  std::string ran;
  loop->at(start + 3ms, [&] { ran += 'c'; });
  loop->at(start + 1ms, [&] { ran += 'a'; });
  loop->at(start + 1ms, [&] { ran += 'b'; });
  Timer(*loop).start_at(start + 2ms, [&] { ran += '!'; });
  loop->run_until([&] { return ran.size() >= 3; });
  EXPECT_EQ(ran, "abc");
}

TEST(AsioLoop, ReportsADescriptorUntilItIsDrained) {
  const auto loop = make_asio_loop();
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor reading(ends[0]), writing(ends[1]);
  ASSERT_EQ(write(writing.get(), "abc", 3), 3);
  std::string got;
  const auto watch = loop->watch_readable(reading.get(), [&] {
    char byte = 0;
    if (read(reading.get(), &byte, 1) == 1) got += byte;
  });
  loop->run_until([&] { return got.size() == 3; });
  EXPECT_EQ(got, "abc");
}

TEST(AsioLoop, LetsAnActionEndItsOwnWatch) {
  const auto loop = make_asio_loop();
  int seen = 0;
  std::unique_ptr<Task> watch = loop->watch_signals({SIGUSR1}, [&](int signal) {
    watch.reset();
    seen = signal;
  });
  ASSERT_EQ(raise(SIGUSR1), 0);
  loop->run_until([&] { return seen != 0; });
  EXPECT_EQ(seen, SIGUSR1);
}

}  // namespace
}  // namespace ibx
