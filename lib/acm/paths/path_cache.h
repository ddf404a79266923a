#pragma once

#include <list>
#include <unordered_map>

#include "acm/paths/path_query.h"
#include "base/event_loop.h"

namespace ibx::acm {

// One port's paths. When full, it drops the one that was used longest ago.
class PathCache {
 public:
  // Counts invalidations. A query notes the stamp when it is sent, and its answer is not stored if the path was
  // invalidated after that.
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

  // Includes invalid entries, which are removed only when they are next looked up.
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
