#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace ibx {

using Duration = std::chrono::nanoseconds;
// For timers. It means nothing outside this process.
using TimePoint = std::chrono::time_point<std::chrono::steady_clock, Duration>;
// For what is printed or stored.
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

inline double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
// Since 1970. A double cannot hold so many nanoseconds exactly, and would print .298 as .2979999.
inline double to_seconds(WallTime time) {
  return std::chrono::duration<double>(std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch())).count();
}
inline int64_t to_milliseconds(Duration duration) {
  return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

inline WallTime wall_clock() { return std::chrono::system_clock::now(); }
// Local time: "14:05:09".
std::string time_of_day();
// Local time: "2026-03-01 14:05:09 CET".
std::string to_string(WallTime time);

}  // namespace ibx
