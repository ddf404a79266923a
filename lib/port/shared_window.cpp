#include "port/shared_window.h"

#include <fcntl.h>
#include <sys/random.h>

#include <algorithm>
#include <tuple>
#include <vector>

namespace ibx {
namespace {

// The bits of a lock's offset, from the lowest: room for the claim's length, a random number for the process, the time
// at which the claim lapses, and the Kind.
constexpr int claim_bits = 8, process_bits = 21, time_bits = 32;
constexpr off_t region_size = off_t{1} << (claim_bits + process_bits + time_bits);
constexpr Duration time_unit = std::chrono::milliseconds(250);

struct Range {
  off_t begin, end;
};

struct flock lock_on(Range range, short type) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = range.begin;
  lock.l_len = range.end - range.begin;
  return lock;
}

// Not std::random_device, whose CPUID instructions take a twentieth of a short command's time in a virtual machine.
uint32_t random_number() {
  uint32_t number = 0;
  std::ignore = getrandom(&number, sizeof number, GRND_NONBLOCK);
  return number;
}

// Where locks do not work, each process sees no other and has the whole budget.
void set_lock(const Descriptor& file, Range range, short type) {
  const struct flock lock = lock_on(range, type);
  fcntl(file.get(), F_OFD_SETLK, &lock);
}

}  // namespace

SharedWindow::SharedWindow(const std::string& port_folder, Kind kind)
    : folder_(open(port_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
      region_(static_cast<off_t>(kind) * region_size),
      own_place_(static_cast<off_t>(random_number() % (1U << process_bits)) << claim_bits) {}

unsigned SharedWindow::claim(unsigned budget, unsigned held, Duration lasting) {
  const unsigned part = free_part_of(budget);
  const off_t begin = first_offset_at(lasting + time_unit) + own_place_;
  const off_t end = begin + std::max(part, held);
  // The new claim is made before the old one goes, so that no other process sees this one as idle.
  set_lock(folder_, {begin, end}, F_RDLCK);
  set_lock(folder_, {region_, begin}, F_UNLCK);
  set_lock(folder_, {end, region_ + region_size}, F_UNLCK);
  // Of two processes that claim at the same moment, at least one now sees the other.
  return std::min(part, free_part_of(budget));
}

void SharedWindow::release() { set_lock(folder_, {region_, region_ + region_size}, F_UNLCK); }

unsigned SharedWindow::free_part_of(unsigned budget) const {
  off_t processes = 1, left = budget;
  // The kernel names any one lock of another owner in a range, so the ranges on both sides of it remain to be searched.
  std::vector<Range> unsearched{{first_offset_at({}), region_ + region_size}};
  while (!unsearched.empty() && left > 0) {
    const Range range = unsearched.back();
    unsearched.pop_back();
    struct flock lock = lock_on(range, F_WRLCK);
    if (range.begin >= range.end || fcntl(folder_.get(), F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK) continue;
    if (lock.l_len == 0) break;  // a lock without an end is not a claim
    ++processes;
    left -= lock.l_len;
    unsearched.push_back({range.begin, lock.l_start});
    unsearched.push_back({lock.l_start + std::min(lock.l_len, range.end - lock.l_start), range.end});
  }
  return static_cast<unsigned>(std::max<off_t>(1, std::min(budget / processes, left)));
}

off_t SharedWindow::first_offset_at(Duration from_now) const {
  const off_t time = (std::chrono::steady_clock::now().time_since_epoch() + from_now) / time_unit;
  return region_ + (time << (claim_bits + process_bits));
}

}  // namespace ibx
