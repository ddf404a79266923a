#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <string_view>

namespace ibx::acm {

// The daemon's messages, by the stock log_level. The library only words them; the sink prints.
class Log {
 public:
  using Sink = std::function<void(std::string_view line)>;

  explicit Log(Sink sink) : sink_(std::move(sink)) {}
  void set_level(unsigned level) { level_ = level; }

  // What an operator should know.
  template <typename... Args>
  void notice(fmt::format_string<Args...> format, Args&&... args) const {
    sink_(fmt::format(format, std::forward<Args>(args)...));
  }

  // Single failures and notices, of which clients or the fabric can cause any number.
  template <typename... Args>
  void detail(fmt::format_string<Args...> format, Args&&... args) const {
    if (level_ >= 1) sink_(fmt::format(format, std::forward<Args>(args)...));
  }

  // Whether each request is to be logged.
  [[nodiscard]] bool traces() const { return level_ >= 2; }

 private:
  Sink sink_;
  unsigned level_ = 0;
};

}  // namespace ibx::acm
