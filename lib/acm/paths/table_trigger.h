#pragma once

#include <map>
#include <unordered_set>

#include "acm/paths/sa_queue.h"

namespace ibx::acm {

// Decides when one table of all a port's paths costs the SA less than further single queries.
//
// A single query costs OpenSM about as much as ten rows of a table. So the table is due once a tenth of the
// fabric has been asked for in a short time, and never below a fixed number. The fabric's size comes from the SA:
// guessing it from the LIDs seen would take a small job on low LIDs for a large one.
class TableTrigger {
 public:
  static constexpr size_t fewest_misses = 128, rows_per_miss = 10;
  static constexpr Duration counting_period = std::chrono::seconds(10), least_refetch_gap = std::chrono::minutes(5);

  TableTrigger(SaQueue& sa, const LocalPort& port, const Options& options) : sa_(sa), port_(port), options_(options) {}

  // Notes a path that the table would have held. If this says that the table is due, it will not say so again for
  // that partition for some minutes.
  bool is_due_after_miss(uint16_t pkey, Lid destination);

 private:
  struct Misses {
    std::unordered_set<Lid> destinations;
    TimePoint since{};
    TimePoint next_fetch_allowed{};
  };

  void ask_for_size();

  SaQueue& sa_;
  const LocalPort& port_;
  const Options& options_;
  std::map<uint16_t, Misses> by_partition_;
  std::optional<size_t> fabric_size_;
  TimePoint size_expires_{};
};

}  // namespace ibx::acm
