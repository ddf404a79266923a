#include "mad/kernel_window.h"

#include <algorithm>

#include "port/shared_window.h"

namespace ibx {
namespace {

// The kernel rounds a timeout up to its next tick.
constexpr Duration longest_kernel_tick = std::chrono::milliseconds(10);
// How soon a process notices that another has come or gone.
constexpr Duration review_gap = std::chrono::milliseconds(20);
// A claim also covers the attempts that are sent until its next review.
constexpr Duration shortest_claim = std::chrono::seconds(1);

}  // namespace

KernelWindow::KernelWindow(unsigned budget, unsigned own_limit, SharedWindow* shared)
    : budget_(budget), own_limit_(std::min(budget, own_limit)), limit_(own_limit_), shared_(shared) {}

KernelWindow::~KernelWindow() {
  if (has_claim()) shared_->release();
}

// A single attempt in flight needs no claim, so a command that sends one request at a time never takes the lock.
void KernelWindow::review_share(TimePoint now, bool wants_to_send) {
  if (shared_ == nullptr) return;
  if (held_.empty()) {
    if (has_claim()) shared_->release();
    next_review_ = TimePoint::max();
    limit_ = own_limit_;
  } else if (has_claim() ? now >= next_review_ : wants_to_send) {
    const TimePoint last_expiry = std::ranges::max(held_, {}, &Attempt::expiry).expiry;
    const Duration lasting = std::max<Duration>(last_expiry - now, shortest_claim);
    limit_ = std::min(own_limit_, shared_->claim(budget_, static_cast<unsigned>(held_.size()), lasting));
    next_review_ = now + review_gap;
  }
}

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
