#include "base/wall_clock.h"

#include <fmt/core.h>

#include <ctime>

#include "base/event_loop.h"

namespace ibx {

double wall_clock_seconds() { return to_seconds(std::chrono::system_clock::now().time_since_epoch()); }

std::string time_of_day() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
}

}  // namespace ibx
