#pragma once

#include <list>
#include <unordered_map>

#include "acm/paths/path_query.h"
#include "base/event_loop.h"

namespace ibx::acm {

// One port's paths. When full, it drops the one that was used longest ago.
class PathCache {
 public:
  // Orders questions and invalidations, so that an answer which an invalidation has overtaken is not kept.
  enum class Stamp : uint64_t {};

  // No lifetime means for ever.
  void set_limits(size_t capacity, std::optional<Duration> lifetime);

  // To be taken before asking.
  [[nodiscard]] Stamp stamp() const { return stamp_; }
  void store(const PathQuery& query, const PathRecord& path, Stamp asked, TimePoint now);
  // Valid until the next call.
  const PathRecord* find(const PathQuery& query, TimePoint now);

  // Invalidates the paths to one port, in constant time: a rack that reboots sends many notices.
  void forget(Guid destination);
  void clear();

  // Invalid entries that have not been met yet count too.
  [[nodiscard]] size_t size() const { return index_.size(); }

 private:
  using ByUse = std::list<const PathQuery*>;
  struct Item {
    PathRecord path;
    Stamp asked;
    TimePoint stored;
    ByUse::iterator use;
  };
  using Index = std::unordered_map<PathQuery, Item, PathQuery::Hash>;

  [[nodiscard]] bool is_forgotten(const PathRecord& path, Stamp asked) const;
  Stamp next_stamp();
  Index::iterator erase(Index::iterator item);
  void trim();

  size_t capacity_ = 0;
  std::optional<Duration> lifetime_;
  Index index_;
  ByUse by_use_;  // the latest first
  std::unordered_map<Guid, Stamp> forgotten_;
  Stamp stamp_{};
  Stamp oldest_to_store_{};
};

}  // namespace ibx::acm
