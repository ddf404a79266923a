#include "resolve/lid_follower.h"

namespace ibx {

// Asks the node itself by SMP, since the SA may be out of date. If the node does not answer, as when it has an M_Key,
// the SA is asked from then on.
LidFollower::LidFollower(Engine& engine, Lid lid, Search search)
    : engine_(engine),
      sa_(engine),
      search_(std::move(search)),
      lid_(lid),
      asks_by_smp_(engine.port().smi && !engine.port().has_planes),
      guid_(port_at(lid)) {
  if (!guid_ && std::exchange(asks_by_smp_, false)) guid_ = port_at(lid);
}

std::optional<Guid> LidFollower::port_at(Lid lid) {
  if (asks_by_smp_) {
    const auto info = read_attribute<NodeInfo>(engine_, SmpAddress::by_lid(lid));
    return info ? std::optional(info->get(NodeInfo::port_guid)) : std::nullopt;
  }
  const auto record = sa_.fetch(SaQuery<NodeRecord>().where(NodeRecord::lid, lid));
  return record ? std::optional(record->get(NodeRecord::port_guid)) : std::nullopt;
}

Result<std::optional<Endpoint>> LidFollower::check() {
  if (!guid_) return std::nullopt;
  const std::optional<Guid> holder = port_at(lid_);
  if (holder == guid_) return std::nullopt;
  const Result<Destination> found = search_();
  if (found && found->endpoint.lid != lid_ && port_at(found->endpoint.lid) == guid_) {
    lid_ = found->endpoint.lid;
    return found->endpoint;
  }
  if (!holder) return std::nullopt;
  return fail("LID {} has passed to port {}, and the new LID of port {} is not known", raw(lid_), to_string(*holder),
              to_string(*guid_));
}

}  // namespace ibx
