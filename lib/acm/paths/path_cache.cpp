#include "acm/paths/path_cache.h"

namespace ibx::acm {

void PathCache::set_limits(size_t capacity, std::optional<Duration> lifetime) {
  capacity_ = capacity;
  lifetime_ = lifetime;
  trim();
}

void PathCache::store(const PathQuery& query, const PathRecord& path, Stamp asked, TimePoint now) {
  if (asked < oldest_to_store_ || is_forgotten(path, asked)) return;
  const auto [item, is_new] = index_.try_emplace(query);
  if (!is_new) by_use_.erase(item->second.use);
  item->second = {path, asked, now, by_use_.insert(by_use_.begin(), &item->first)};
  trim();
}

const PathRecord* PathCache::find(const PathQuery& query, TimePoint now) {
  const auto found = index_.find(query);
  if (found == index_.end()) return nullptr;
  const Item& item = found->second;
  if ((lifetime_ && now - item.stored >= *lifetime_) || is_forgotten(item.path, item.asked)) {
    erase(found);
    return nullptr;
  }
  by_use_.splice(by_use_.begin(), by_use_, item.use);
  return &item.path;
}

void PathCache::forget(Guid destination) {
  constexpr size_t max_forgotten = 4096;
  forgotten_[destination] = next_stamp();
  if (forgotten_.size() < max_forgotten) return;
  for (auto item = index_.begin(); item != index_.end();) {
    item = is_forgotten(item->second.path, item->second.asked) ? erase(item) : std::next(item);
  }
  forgotten_.clear();
  oldest_to_store_ = stamp_;
}

void PathCache::clear() {
  index_.clear();
  by_use_.clear();
  forgotten_.clear();
  oldest_to_store_ = next_stamp();
}

bool PathCache::is_forgotten(const PathRecord& path, Stamp asked) const {
  if (forgotten_.empty()) return false;
  const auto found = forgotten_.find(path.get(PathRecord::dgid).guid);
  return found != forgotten_.end() && asked < found->second;
}

PathCache::Stamp PathCache::next_stamp() { return stamp_ = Stamp{raw(stamp_) + 1}; }

PathCache::Index::iterator PathCache::erase(Index::iterator item) {
  by_use_.erase(item->second.use);
  return index_.erase(item);
}

void PathCache::trim() {
  while (index_.size() > capacity_) erase(index_.find(*by_use_.back()));
}

}  // namespace ibx::acm
