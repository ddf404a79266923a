#pragma once

#include <vector>

#include "base/event_loop.h"

namespace ibx {

// The attempts that the kernel still holds, for one management class.
//
// Most kernels let only so many await an answer. They hold the rest back without a word, and a request that never left
// the host looks like a silent node. An attempt is held until its own answer or its kernel timeout, whatever has become
// of its request.
class KernelWindow {
 public:
  enum class Wait : uint8_t { brief, whole_timeout };

  // `limit` is our share of the kernel's window; 0 is no limit.
  explicit KernelWindow(unsigned limit) : limit_(limit) {}

  void note_sent(uint32_t transaction, TimePoint timeout_at, Wait wait);
  // Whether that made room.
  bool note_answer(uint32_t transaction);
  void forget_expired(TimePoint now);

  [[nodiscard]] bool has_room() const { return limit_ == 0 || held_.size() < limit_; }
  // Long waits for silent nodes must leave room for the nodes that answer.
  [[nodiscard]] bool has_room_for_long_wait() const { return limit_ == 0 || long_waits_ < limit_ - limit_ / 6; }
  // Whether an attempt that need not wait long may. A first attempt may while few do: it finds a slow node soonest.
  [[nodiscard]] bool can_spare_long_wait(bool first_attempt) const {
    return limit_ == 0 || (first_attempt && long_waits_ < limit_ / 6);
  }
  // Nothing expires before this.
  [[nodiscard]] TimePoint next_expiry() const { return next_expiry_; }

 private:
  struct Attempt {
    uint32_t transaction;
    Wait wait;
    TimePoint expiry;
  };

  unsigned limit_;
  unsigned long_waits_ = 0;
  std::vector<Attempt> held_;
  TimePoint next_expiry_ = TimePoint::max();
};

}  // namespace ibx
