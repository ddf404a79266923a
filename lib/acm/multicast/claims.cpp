#include "acm/multicast/claims.h"

namespace ibx::acm {

void AddressClaims::note(const Address& address, AddressClaim claim) {
  if (const AddressClaim* earlier = find(address))
    claim.was_asked_for |= earlier->was_asked_for && earlier->gid == claim.gid;
  forget(address);
  if (by_address_.size() == capacity) {
    if (overheard_.empty() && !claim.was_asked_for) return;
    erase(by_address_.find(*(overheard_.empty() ? asked_for_ : overheard_).front()));
  }
  const auto held = by_address_.emplace(address.folded(), Held{claim, {}}).first;
  held->second.age = ages_of(claim).insert(ages_of(claim).end(), &held->first);
}

const AddressClaim* AddressClaims::find(const Address& address) const {
  const auto found = by_address_.find(address.folded());
  return found != by_address_.end() ? &found->second.claim : nullptr;
}

void AddressClaims::forget(const Address& address) {
  if (const auto found = by_address_.find(address.folded()); found != by_address_.end()) erase(found);
}

void AddressClaims::forget(Guid port) {
  for (auto held = by_address_.begin(); held != by_address_.end();) {
    held = held->second.claim.gid.guid == port ? erase(held) : std::next(held);
  }
}

void AddressClaims::forget_paths() {
  for (auto& [address, held] : by_address_) held.claim.path.reset();
}

AddressClaims::Index::iterator AddressClaims::erase(Index::iterator held) {
  ages_of(held->second.claim).erase(held->second.age);
  return by_address_.erase(held);
}

}  // namespace ibx::acm
