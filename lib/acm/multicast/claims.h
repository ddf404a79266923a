#pragma once

#include <list>
#include <map>

#include "acm/addresses/address.h"
#include "base/event_loop.h"
#include "wire/sa_path.h"

namespace ibx::acm {

// A member's word that an address is its own.
struct Claim {
  Gid gid;
  TimePoint heard;
  bool was_asked_for = false;      // else only overheard
  std::optional<PathRecord> path;  // with route_prot acm
};

// What has been heard in one group. Any member can fill it, so what was only overheard is dropped first when it is
// full; of each kind, the oldest.
class Claims {
 public:
  static constexpr size_t capacity = 32768;

  // The latest claim wins, since names move from host to host.
  void note(const Address& address, Claim claim);
  // Valid until the next change.
  [[nodiscard]] const Claim* find(const Address& address) const;

  void forget(const Address& address);
  void forget(Guid port);
  // LIDs may have moved; GIDs stay.
  void forget_paths();

 private:
  using ByAge = std::list<const Address*>;
  struct Held {
    Claim claim;
    ByAge::iterator age;
  };
  using Index = std::map<Address, Held>;

  ByAge& ages_of(const Claim& claim) { return claim.was_asked_for ? asked_for_ : overheard_; }
  Index::iterator erase(Index::iterator held);

  Index by_address_;
  ByAge asked_for_, overheard_;  // the oldest first
};

}  // namespace ibx::acm
