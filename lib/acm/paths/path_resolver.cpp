#include "acm/paths/path_resolver.h"

namespace ibx::acm {
namespace {

PathResult as_path_result(const SaResult<PathRecord>& answer) {
  if (!answer) return tl::make_unexpected(status_for(answer.error()));
  return *answer;
}

}  // namespace

PathResolver::PathResolver(SaQueue& sa, const LocalPort& port, const Options& options, const Log& log)
    : sa_(sa), port_(port), options_(options), log_(log), trigger_(sa, port, options) {}

std::optional<PathRecord> PathResolver::known(const PathQuery& query) {
  if (loopback_ && options_.local_loopback) {
    const bool is_us =
        query.wanted.get(PathRecord::dlid) == port_.lid || query.wanted.get(PathRecord::dgid) == port_.gid;
    if (is_us && query.is_plain()) return loopback_->from(port_, query.pkey());
  }
  const PathRecord* cached = cache_.find(query, sa_.loop().now());
  return cached != nullptr ? std::optional(*cached) : std::nullopt;
}

void PathResolver::look_up(const PathQuery& query, Done done, const EventLoop::Action& on_query) {
  if (const auto under_way = lookups_.find(query); under_way != lookups_.end()) {
    if (!done) return;
    sa_.hurry(under_way->second.ticket);
    under_way->second.waiting.push_back(std::move(done));
    return;
  }
  if (sa_.size() >= (done ? max_lookups : max_unawaited)) {
    if (done) done(tl::make_unexpected(Status::no_memory));
    return;
  }

  const auto on_answer = [this, query, asked = cache_.stamp(), on_query](const SaResult<PathRecord>& answer) {
    PathResult result = as_path_result(answer);
    if (result && !query.is_answered_by(*result)) result = tl::make_unexpected(Status::no_data);
    if (result) cache_.store(query, *result, asked, sa_.loop().now());
    if (result && query.is_plain() && trigger_.is_due_after_miss(query.pkey(), result->get(PathRecord::dlid))) {
      fetch_table(query.pkey(), on_query);
    }
    finish(query, result);
  };
  Lookup& lookup = lookups_[query];
  lookup.ticket =
      sa_.get(query.for_sa(port_), done ? SaQueue::Turn::in_order : SaQueue::Turn::background, on_answer, on_query);
  if (done) lookup.waiting.push_back(std::move(done));
}

void PathResolver::ask_directly(const PathRecord& example, Done done, const EventLoop::Action& on_query) {
  if (sa_.size() >= max_lookups) return done(tl::make_unexpected(Status::no_memory));
  sa_.get(
      query_by_example(example, port_), SaQueue::Turn::in_order,
      [done = std::move(done)](const SaResult<PathRecord>& answer) { done(as_path_result(answer)); }, on_query);
}

void PathResolver::preload(const PathRecord& path) {
  const uint16_t pkey = path.get(PathRecord::pkey);
  cache_.store(PathQuery::to(path.get(PathRecord::dlid), pkey), path, cache_.stamp(), sa_.loop().now());
  cache_.store(PathQuery::to(path.get(PathRecord::dgid), pkey), path, cache_.stamp(), sa_.loop().now());
}

void PathResolver::finish(const PathQuery& query, const PathResult& result) {
  const auto lookup = lookups_.extract(query);
  for (const Done& done : lookup.mapped().waiting) done(result);
}

// Single lookups wait while the table is fetched. They stay queued, so if it fails they are sent as usual.
void PathResolver::fetch_table(uint16_t pkey, const EventLoop::Action& on_query) {
  const PathQuery to_anywhere = PathQuery::to(Lid{}, pkey);
  const auto on_answer = [this, pkey, asked = cache_.stamp()](const SaResult<std::vector<PathRecord>>& rows) {
    if (!rows) return log_.notice("asking for paths singly: {}", rows.error().message);
    const size_t kept = store_table(*rows, pkey, asked);
    log_.notice("{}: fetched a table of {} paths in partition {:#06x}", to_string(port_.name), kept, pkey);
    finish_those_in_cache();
  };
  sa_.get_table(to_anywhere.for_sa(port_), SaQueue::Turn::exclusive, on_answer, on_query);
}

// A row is cached under its LID or GID only if no other row has the same, since it is unknown which of them a single
// Get would return. Alias GUIDs, for example, share a LID.
size_t PathResolver::store_table(const std::vector<PathRecord>& rows, uint16_t pkey, PathCache::Stamp asked) {
  std::vector<const PathRecord*> ours;
  std::unordered_map<Lid, unsigned> rows_by_lid;
  std::unordered_map<Guid, unsigned> rows_by_guid;
  for (const PathRecord& row : rows) {
    if (row.get(PathRecord::sgid) != port_.gid || row.get(PathRecord::slid) != port_.lid) continue;
    if (partition_of(row.get(PathRecord::pkey)) != partition_of(pkey) || !row.get(PathRecord::reversible)) continue;
    if (!is_unicast(row.get(PathRecord::dlid)) || row.get(PathRecord::dgid) == Gid()) continue;
    ours.push_back(&row);
    ++rows_by_lid[row.get(PathRecord::dlid)];
    ++rows_by_guid[row.get(PathRecord::dgid).guid];
  }
  const TimePoint now = sa_.loop().now();
  for (const PathRecord* row : ours) {
    const Lid lid = row->get(PathRecord::dlid);
    const Gid gid = row->get(PathRecord::dgid);
    if (rows_by_lid[lid] == 1) cache_.store(PathQuery::to(lid, pkey), *row, asked, now);
    if (rows_by_guid[gid.guid] == 1) cache_.store(PathQuery::to(gid, pkey), *row, asked, now);
  }
  return ours.size();
}

void PathResolver::finish_those_in_cache() {
  std::vector<std::pair<PathQuery, PathRecord>> answered;
  for (const auto& [query, lookup] : lookups_) {
    if (const PathRecord* path = cache_.find(query, sa_.loop().now())) {
      sa_.cancel(lookup.ticket);
      answered.emplace_back(query, *path);
    }
  }
  for (const auto& [query, path] : answered) finish(query, path);
}

}  // namespace ibx::acm
