#pragma once

#include <chrono>

#include "applets/common/applet.h"
#include "base/text.h"

namespace ibx::applets::discover {

// A count of nodes that rewrites itself on a terminal, and is wiped when the discovery ends.
class ProgressLine {
 public:
  explicit ProgressLine(const Context& context) : context_(context), on_terminal_(context.err.is_terminal()) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (width_ != 0) show(fmt::format("{:{}}\r", "", width_));
  }

  void count_node() {
    ++nodes_;
    if (!on_terminal_ || (width_ != 0 && context_.loop.now() < shown_at_ + refresh)) return;
    const std::string text = fmt::format("Discovering: {} so far ", count_of(nodes_, "node"));
    show(text);
    width_ = text.size();
    shown_at_ = context_.loop.now();
  }

 private:
  static constexpr std::chrono::milliseconds refresh{100};

  void show(std::string_view text) const {
    context_.err.print("\r{}", text);
    static_cast<void>(context_.err.flush());
  }

  const Context& context_;
  bool on_terminal_;
  size_t nodes_ = 0;
  size_t width_ = 0;
  TimePoint shown_at_{};
};

}  // namespace ibx::applets::discover
