#include "exporter/manager_poller.h"

#include <algorithm>

#include "wire/sa_records.h"

namespace ibx {

void ManagerPoller::poll(const Snapshot& snapshot) {
  if (is_asking_ || !snapshot.managers || std::ranges::none_of(snapshot.managers->all, &Manager::is_master)) return;
  std::set<Lid> known;
  for (const Manager& manager : snapshot.managers->all) {
    known.insert(manager.port ? snapshot.graph().node(manager.port->node).lid(manager.port->port)
                              : snapshot.managers->sm_lid);
  }
  SaQuery<PortInfoRecord> query;
  query.where(PortInfoRecord::capability_mask, port_capability::is_sm);
  query.modifier = PortInfoRecord::match_capability_bits;
  is_asking_ = true;
  sa_.get_table(query, [this, known](const SaResult<std::vector<PortInfoRecord>>& records) {
    is_asking_ = false;
    if (!records) return;
    std::set<Lid> answer;
    for (const PortInfoRecord& record : *records) answer.insert(record.get(PortInfoRecord::lid));
    has_changed_ |= answer != known && answer != last_answer_;
    last_answer_ = std::move(answer);
  });
}

}  // namespace ibx
