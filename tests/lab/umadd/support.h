// What every part of umadd uses.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace umadd {

using Micros = int64_t;

// As with env(1), this status tells a failure of the lab from one of its command.
constexpr int lab_failure = 125;

[[noreturn]] inline void die(std::string_view what, int error = errno) {
  fmt::print(stderr, "umadd: {}: {}\n", what, strerror(error));
  exit(lab_failure);
}

inline Micros now() {
  const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count();
}

inline uint64_t get_big_endian(const uint8_t* from, int bytes) {
  uint64_t value = 0;
  while (bytes-- > 0) value = value << 8 | *from++;
  return value;
}

inline void put_big_endian(uint8_t* to, int bytes, uint64_t value) {
  for (; bytes-- > 0; value >>= 8) to[bytes] = static_cast<uint8_t>(value);
}

}  // namespace umadd
