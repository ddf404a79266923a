#include "support/virtual_loop.h"

#include <algorithm>
#include <stdexcept>

namespace ibx {

std::unique_ptr<Task> VirtualLoop::watch_readable(int /*fd*/, Action /*action*/) {
  throw std::logic_error("virtual time cannot wait for a descriptor");
}

std::unique_ptr<Task> VirtualLoop::watch_signals(std::initializer_list<int> /*signals*/,
                                                 std::function<void(int)> /*action*/) {
  return std::make_unique<Task>();
}

void VirtualLoop::run_until(const std::function<bool()>& done) {
  while (!done()) {
    const auto next = next_deadline();
    if (!next) throw std::logic_error("waiting for something that nothing will bring about");
    now_ = std::max(now_, *next);
    run_due_timers();
  }
}

}  // namespace ibx
