// What earlier runs saw of a host. A run adds to it, and takes away only what a reset or a reboot has made void.
#pragma once

#include <chrono>
#include <map>

#include "host/inventory.h"

namespace ibx::host {

using UnixTime = std::chrono::sys_seconds;

// How long errors stay a finding after they were seen, however many runs follow.
inline constexpr std::chrono::seconds hold_time = std::chrono::hours(1);

struct KnownCounter {
  uint64_t value = 0;
  UnixTime first_read;    // since the last reset or reboot
  UnixTime allowed_from;  // the growth that was allowed before this moment is used up
  uint64_t gained = 0;    // beyond what is allowed, in runs that were less than hold_time apart
  UnixTime grew_at;       // the last of those runs

  [[nodiscard]] bool is_new(UnixTime now) const { return now - first_read < hold_time; }
  [[nodiscard]] bool has_grown(UnixTime now) const { return gained != 0 && now - grew_at < hold_time; }
};

// A port that has been Active.
struct KnownPort {
  LinkRate best_rate;
  bool had_ipoib = false;  // up, since the boot
  ForEachCounter<KnownCounter> counters;
};

struct KnownAdapter : DeviceId {
  std::map<PortNumber, KnownPort> ports;
  bool is_gone = false;  // in this run; it is not stored
};

struct LastRun {
  static constexpr size_t max_file_size = mebibyte;

  std::string boot_id;
  std::vector<KnownAdapter> adapters;

  static Result<LastRun> parse(std::string_view text, std::string_view file_name);
  // It changes only when the host does, so that most runs write nothing.
  [[nodiscard]] std::string text() const;

  // Takes in this run.
  void add(const Inventory& inventory, const std::string& this_boot, UnixTime now);
  // Null for a port that has never been Active. Call add() first.
  [[nodiscard]] const KnownPort* find(const PortName& port) const;
};

}  // namespace ibx::host
