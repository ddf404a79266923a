#pragma once

#include "acm/paths/path_cache.h"
#include "acm/paths/table_trigger.h"

namespace ibx::acm {

// One port's paths: from its cache, singly from the SA, or in a table.
class PathResolver {
 public:
  using Done = std::function<void(const PathResult&)>;

  // Limits on queued SA queries. Past the first, background lookups are dropped. Past the second, clients are refused.
  static constexpr size_t max_unawaited = 4096, max_lookups = 32768;

  PathResolver(SaQueue& sa, const LocalPort& port, const Options& options, const Log& log);

  // The cached or loopback path, if there is one.
  std::optional<PathRecord> known(const PathQuery& query);
  // Asks, unless an equal question is under way. `done` may be empty. `on_query` runs for each query that the SA is
  // sent because of this lookup.
  void look_up(const PathQuery& query, Done done, const EventLoop::Action& on_query);
  // Asks by the record's non-zero fields, without reading or filling the cache.
  void ask_directly(const PathRecord& example, Done done, const EventLoop::Action& on_query);

  // Keeps a path by its LID and by its GID.
  void preload(const PathRecord& path);
  void set_loopback(std::optional<SyntheticPath> path) { loopback_ = path; }
  PathCache& cache() { return cache_; }

 private:
  struct Lookup {
    SaQueue::Ticket ticket{};
    std::vector<Done> waiting;
  };

  void finish(const PathQuery& query, const PathResult& result);
  void fetch_table(uint16_t pkey, const EventLoop::Action& on_query);
  size_t store_table(const std::vector<PathRecord>& rows, uint16_t pkey, PathCache::Stamp asked);
  void finish_those_in_cache();

  SaQueue& sa_;
  const LocalPort& port_;
  const Options& options_;
  const Log& log_;
  PathCache cache_;
  TableTrigger trigger_;
  std::optional<SyntheticPath> loopback_;
  std::unordered_map<PathQuery, Lookup, PathQuery::Hash> lookups_;
};

}  // namespace ibx::acm
