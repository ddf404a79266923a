#include "acm/paths/table_trigger.h"

#include "wire/sa_records.h"

namespace ibx::acm {

bool TableTrigger::is_due_after_miss(uint16_t pkey, Lid destination) {
  const TimePoint now = sa_.loop().now();
  Misses& misses = by_partition_[pkey];
  if (!options_.path_table || options_.route_lifetime == Duration() || now < misses.next_fetch_allowed) return false;
  if (now - misses.since > counting_period) misses = {{}, now};
  misses.destinations.insert(destination);

  const size_t count = misses.destinations.size();
  if (count < fewest_misses) return false;
  if (now >= size_expires_) ask_for_size();
  // The table must fit in the cache, where each row takes two entries: one by LID and one by GID.
  if (!fabric_size_ || count * rows_per_miss < *fabric_size_ || 2 * *fabric_size_ > options_.cache_size) return false;
  misses = {{}, now, now + least_refetch_gap};
  return true;
}

// Estimates the fabric's size from the highest LID in use. Every switch has that as its LinearFDBTop, so the SA is
// asked for the record of the switch that this port is cabled to.
void TableTrigger::ask_for_size() {
  fabric_size_.reset();
  size_expires_ = sa_.loop().now() + least_refetch_gap;
  const auto take_size = [this](const SaResult<SwitchInfoRecord>& record) {
    if (!record) return;
    const Lid top = record->part(SwitchInfoRecord::info).get(SwitchInfo::linear_top);
    if (is_unicast(top)) fabric_size_ = raw(top) >> port_.lmc;
  };
  sa_.get(SaQuery<LinkRecord>().where(LinkRecord::from_lid, port_.lid), SaQueue::Turn::housekeeping,
          [this, take_size](const SaResult<LinkRecord>& link) {
            if (!link) return;
            sa_.get(SaQuery<SwitchInfoRecord>().where(SwitchInfoRecord::lid, link->get(LinkRecord::to_lid)),
                    SaQueue::Turn::housekeeping, take_size);
          });
}

}  // namespace ibx::acm
