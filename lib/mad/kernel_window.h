#pragma once

#include <vector>

#include "base/event_loop.h"

namespace ibx {

class SharedWindow;

// The attempts that the kernel still holds, for one management class.
//
// Most kernels let only so many await an answer. They silently queue the rest, and a request that never left the host
// looks like a silent node. An attempt is held until its own answer or its kernel timeout, whatever has become of its
// request.
class KernelWindow {
 public:
  enum class Wait : uint8_t { brief, whole_timeout };

  // `budget` is ibx's part of the kernel's window; 0 is no limit. `shared`, unless null, divides it among processes.
  // `own_limit` is what the user allows this one.
  KernelWindow(unsigned budget, unsigned own_limit, SharedWindow* shared);
  KernelWindow(const KernelWindow&) = delete;
  KernelWindow& operator=(const KernelWindow&) = delete;
  ~KernelWindow();

  // Claims, renews or gives up this process's share. To be called before each attempt, and at next_review().
  void review_share(TimePoint now, bool wants_to_send);
  [[nodiscard]] TimePoint next_review() const { return next_review_; }

  void note_sent(uint32_t transaction, TimePoint timeout_at, Wait wait);
  // Whether that made room.
  bool note_answer(uint32_t transaction);
  void forget_expired(TimePoint now);

  [[nodiscard]] bool has_room() const { return limit_ == 0 || held_.size() < limit_; }
  // Long waits for silent nodes must leave room for the nodes that answer.
  [[nodiscard]] bool has_room_for_long_wait() const { return limit_ == 0 || long_waits_ < limit_ - limit_ / 6; }
  // Whether an attempt that needs only a brief wait may have the whole timeout. A first attempt may, while few others
  // do, because that gets a slow node's answer soonest.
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

  [[nodiscard]] bool has_claim() const { return next_review_ != TimePoint::max(); }

  unsigned budget_, own_limit_;
  unsigned limit_;  // the least of those two and of this process's share
  SharedWindow* shared_;
  TimePoint next_review_ = TimePoint::max();
  unsigned long_waits_ = 0;
  std::vector<Attempt> held_;
  TimePoint next_expiry_ = TimePoint::max();
};

}  // namespace ibx
