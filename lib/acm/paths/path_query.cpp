#include "acm/paths/path_query.h"

#include <algorithm>

namespace ibx::acm {

PathQuery PathQuery::to(Lid destination, uint16_t pkey) {
  return {PathRecord().set(PathRecord::dlid, destination).set(PathRecord::pkey, pkey)};
}

PathQuery PathQuery::to(const Gid& destination, uint16_t pkey) {
  return {PathRecord().set(PathRecord::dgid, destination).set(PathRecord::pkey, pkey)};
}

PathQuery PathQuery::seen_from(const LocalPort& port, uint16_t with_pkey) const {
  PathRecord record = wanted;
  if (record.get(PathRecord::dlid) != Lid{}) record.set(PathRecord::dgid, Gid());
  if (record.get(PathRecord::sgid) == port.gid) record.set(PathRecord::sgid, Gid());
  if (record.get(PathRecord::slid) == port.lid) record.set(PathRecord::slid, Lid{});
  record.set(PathRecord::reversible, false).set(PathRecord::path_count, 0).set(PathRecord::pkey, with_pkey);
  std::fill(record.bytes.begin() + PathRecord::preference.offset / 8, record.bytes.end(), 0);
  return {record, zeros_that_count};
}

PathQuery PathQuery::without_qos() const {
  return {PathRecord(wanted).set(PathRecord::service_id, 0).set(PathRecord::qos_class, 0)};
}

bool PathQuery::is_plain() const {
  const Lid dlid = wanted.get(PathRecord::dlid);
  return *this == (dlid != Lid{} ? to(dlid, pkey()) : to(wanted.get(PathRecord::dgid), pkey()));
}

bool PathQuery::is_answered_by(const PathRecord& path) const {
  if (path.get(PathRecord::dlid) == Lid{} || path.get(PathRecord::slid) == Lid{}) return false;
  const Lid dlid = wanted.get(PathRecord::dlid);
  if (dlid != Lid{}) return path.get(PathRecord::dlid) == dlid;
  // The SA may put its subnet's prefix in place of the link-local one.
  return path.get(PathRecord::dgid).guid == wanted.get(PathRecord::dgid).guid;
}

SaQuery<PathRecord> PathQuery::for_sa(const LocalPort& port) const {
  SaQuery<PathRecord> query = query_by_example(wanted, port);
  query.mask |= zeros_that_count;
  return query.where(PathRecord::reversible, true).where(PathRecord::path_count, 1);
}

size_t PathQuery::Hash::operator()(const PathQuery& query) const {
  const auto& bytes = query.wanted.bytes;
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

SaQuery<PathRecord> query_by_example(const PathRecord& record, const LocalPort& port) {
  SaQuery<PathRecord> query{record};
  for (const FieldInfo* field : PathRecord::components) {
    if (field == &PathRecord::path_count || field == &PathRecord::preference) continue;
    const bool is_gid = field->width > 64;
    if (is_gid ? Gid::from_bytes(field->slice(record.bytes).data()) != Gid() : field->read(record.bytes) != 0) {
      query.mask |= component_bits(PathRecord::components, *field);
    }
  }
  if (!query.has(PathRecord::sgid) && !query.has(PathRecord::slid)) query.where(PathRecord::sgid, port.gid);
  return query;
}

PathRecord SyntheticPath::from(const LocalPort& port, uint16_t pkey) const {
  PathRecord path;
  path.set(PathRecord::dgid, dgid).set(PathRecord::sgid, port.gid);
  path.set(PathRecord::dlid, dlid).set(PathRecord::slid, port.lid);
  path.set(PathRecord::reversible, true).set(PathRecord::pkey, pkey).set(PathRecord::sl, sl);
  path.set(PathRecord::mtu_selector, Selector::exactly).set(PathRecord::mtu, mtu);
  path.set(PathRecord::rate_selector, Selector::exactly).set(PathRecord::rate, rate);
  return path.set(PathRecord::lifetime_selector, Selector::exactly).set(PathRecord::lifetime, lifetime);
}

}  // namespace ibx::acm
