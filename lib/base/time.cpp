#include "base/time.h"

#include <array>
#include <ctime>

namespace ibx {
namespace {

std::string local_time(WallTime time, const char* format) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

}  // namespace

std::string time_of_day() { return local_time(wall_clock(), "%T"); }
std::string to_string(WallTime time) { return local_time(time, "%F %T %Z"); }

}  // namespace ibx
