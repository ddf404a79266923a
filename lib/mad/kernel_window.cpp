#include "mad/kernel_window.h"

#include <algorithm>

namespace ibx {
namespace {

// The kernel rounds a timeout up to its next tick.
constexpr Duration longest_kernel_tick = std::chrono::milliseconds(10);

}  // namespace

void KernelWindow::note_sent(uint32_t transaction, TimePoint timeout_at, Wait wait) {
  if (limit_ == 0) return;
  held_.push_back({transaction, wait, timeout_at + longest_kernel_tick});
  if (wait == Wait::whole_timeout) ++long_waits_;
  next_expiry_ = std::min(next_expiry_, held_.back().expiry);
}

bool KernelWindow::note_answer(uint32_t transaction) {
  const auto found = std::find_if(held_.begin(), held_.end(),
                                  [transaction](const Attempt& attempt) { return attempt.transaction == transaction; });
  if (found == held_.end()) return false;
  if (found->wait == Wait::whole_timeout) --long_waits_;
  held_.erase(found);
  return true;
}

void KernelWindow::forget_expired(TimePoint now) {
  if (now < next_expiry_) return;
  std::erase_if(held_, [now](const Attempt& attempt) { return attempt.expiry <= now; });
  long_waits_ = 0;
  next_expiry_ = TimePoint::max();
  for (const Attempt& attempt : held_) {
    if (attempt.wait == Wait::whole_timeout) ++long_waits_;
    next_expiry_ = std::min(next_expiry_, attempt.expiry);
  }
}

}  // namespace ibx
