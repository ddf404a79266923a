#include "sim/kernel_queue.h"

namespace ibx::sim {

bool KernelQueue::submit(const void* program, Transmit transmit) {
  held_back_.push_back({program, std::move(transmit)});
  send_what_fits();
  return held_back_.empty();
}

void KernelQueue::forget(const void* program) {
  std::erase_if(held_back_, [program](const Held& held) { return held.program == program; });
}

void KernelQueue::send_what_fits() {
  ends_.erase(ends_.begin(), ends_.upper_bound(loop_.now()));
  while (!held_back_.empty() && (limit_ == 0 || ends_.size() < limit_)) {
    const Transmit transmit = std::move(held_back_.front().transmit);
    held_back_.pop_front();
    ends_.insert(transmit());
  }
  if (!held_back_.empty()) timer_.start_at(*ends_.begin(), [this] { send_what_fits(); });
}

}  // namespace ibx::sim
