#pragma once

#include <string>

#include "base/event_loop.h"
#include "base/file.h"

namespace ibx {

// Divides a budget of the kernel's window among the ibx processes on one port.
//
// Each process announces its claim as a read lock on a range of the port's folder in sysfs, so nothing is written, and
// the claim ends with the process. The range's length is the claim. Its offset holds the time at which the claim
// lapses, so that a process that was stopped does not keep its share either.
class SharedWindow {
 public:
  // The kernel has one window for each.
  enum class Kind : uint8_t { smps, sa_requests };

  SharedWindow(const std::string& port_folder, Kind kind);

  // Gives how many requests this process may have in the kernel: an equal part of `budget`, as far as others have
  // left it free, and at least one. It has `held` there now, and they stay claimed even if its part is smaller.
  unsigned claim(unsigned budget, unsigned held, Duration lasting);
  void release();

 private:
  [[nodiscard]] unsigned free_part_of(unsigned budget) const;
  [[nodiscard]] off_t first_offset_at(Duration from_now) const;

  Descriptor folder_;
  off_t region_;     // where the claims of this kind begin
  off_t own_place_;  // among the claims that lapse together
};

}  // namespace ibx
