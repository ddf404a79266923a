#pragma once

#include <list>
#include <map>

#include "acm/addresses/address.h"
#include "base/event_loop.h"
#include "wire/sa_path.h"

namespace ibx::acm {

// A group member's statement that an address belongs to it.
struct AddressClaim {
  Gid gid;
  TimePoint heard;
  bool was_asked_for = false;      // else only overheard
  std::optional<PathRecord> path;  // with route_prot acm
};

// The claims heard in one group. Any member can send any number of them, so the size is limited. When it is full, the
// oldest claim that was only overheard is dropped, or else the oldest that we asked for.
class AddressClaims {
 public:
  static constexpr size_t capacity = 32768;

  // The latest claim wins, since names move from host to host.
  void note(const Address& address, AddressClaim claim);
  // Valid until the next change.
  [[nodiscard]] const AddressClaim* find(const Address& address) const;

  void forget(const Address& address);
  void forget(Guid port);
  // For when LIDs may have changed. The GIDs stay valid.
  void forget_paths();

 private:
  using ByAge = std::list<const Address*>;
  struct Held {
    AddressClaim claim;
    ByAge::iterator age;
  };
  using Index = std::map<Address, Held>;

  ByAge& ages_of(const AddressClaim& claim) { return claim.was_asked_for ? asked_for_ : overheard_; }
  Index::iterator erase(Index::iterator held);

  Index by_address_;
  ByAge asked_for_, overheard_;  // the oldest first
};

}  // namespace ibx::acm
