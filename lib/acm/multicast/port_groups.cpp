#include "acm/multicast/port_groups.h"

#include <algorithm>

namespace ibx::acm {

void PortGroups::start(VerbsPort& verbs, const std::vector<uint16_t>& pkeys) {
  if (is_outdated() || started_at_ != port_.gid || started_rate_ != port_.rate) leave();
  started_with_ = options_.multicast;
  started_at_ = port_.gid;
  started_rate_ = port_.rate;
  if (!options_.multicast.enabled) return;

  for (auto place = by_pkey_.begin(); place != by_pkey_.end();) {
    const auto held = place++;
    if (std::ranges::count(pkeys, held->first) == 0) by_pkey_.extract(held).mapped()->leave();
  }
  for (const uint16_t pkey : pkeys) {
    std::unique_ptr<GroupMember>& held = by_pkey_[pkey];
    if (!held) held = std::make_unique<GroupMember>(verbs, sa_, port_, pkey, options_, log_);
    held->start();
  }
}

void PortGroups::join_again() {
  for (const auto& [pkey, held] : by_pkey_) held->join_again();
}

void PortGroups::leave() {
  for (const auto& [pkey, held] : std::exchange(by_pkey_, {})) held->leave();
}

GroupMember* PortGroups::member(uint16_t pkey) const {
  const auto found = by_pkey_.find(pkey);
  return found != by_pkey_.end() ? found->second.get() : nullptr;
}

void PortGroups::forget(Guid port) {
  for (const auto& [pkey, held] : by_pkey_) held->claims().forget(port);
}

void PortGroups::forget_paths() {
  for (const auto& [pkey, held] : by_pkey_) held->claims().forget_paths();
}

}  // namespace ibx::acm
