#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/result.h"

namespace ibx {

// Where text goes: a descriptor, through a buffer, or a string. Code that formats takes one of these.
class Output {
 public:
  Output() = default;  // collects into text()
  explicit Output(int fd) : fd_(fd) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void write(std::string_view text);
  // For punctuation. It waits in the buffer for the next write() or flush().
  void put(char letter) { buffer_.push_back(letter); }

  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
#if FMT_VERSION >= 100000
    vprint(format.get(), fmt::make_format_args(args...));
#else
    vprint(format, fmt::make_format_args(args...));
#endif
  }

  // Fails if anything written so far was lost, as on a full disk.
  Result<> flush();

  [[nodiscard]] bool is_terminal() const;
  [[nodiscard]] const std::string& text() const { return buffer_; }

 private:
  void vprint(fmt::string_view format, fmt::format_args args);
  void drain();

  int fd_ = -1;
  int first_errno_ = 0;
  std::string buffer_;
};

}  // namespace ibx
