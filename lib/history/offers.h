// The fabrics that one run of `ibx accept` offers, and what becomes of those that were accepted before.
#pragma once

#include "history/accepted.h"
#include "model/naming/name_index.h"

namespace ibx::history {

struct Offer {
  AcceptedFabric fabric;
  const Snapshot* snapshot = nullptr;  // null for a plan
  AcceptedFabric before;               // empty if it is new
};

class Offers {
 public:
  // The names must outlive this.
  Offers(std::vector<AcceptedFabric> accepted, const NodeNameMap& names)
      : others_(std::move(accepted)), names_(names) {}

  // It takes the place of each accepted fabric with which it shares a switch. The snapshot must outlive this.
  void add(const Snapshot& snapshot);
  void add_plan(Baseline plan, std::string name);

  // The nodes of each offer, as they were accepted and as they are offered.
  [[nodiscard]] NameIndex index() const;
  // Leaves of each offer only what concerns these places in index(), and drops an offer that has none of them.
  void limit_to(std::span<const NodeIndex> places);

  [[nodiscard]] std::span<const Offer> all() const { return offers_; }
  // Gives every fabric that is accepted from now on.
  std::vector<AcceptedFabric> accept(WallTime now);

 private:
  Offer& add(Offer offer);

  std::vector<AcceptedFabric> others_;  // accepted, and replaced by no offer
  const NodeNameMap& names_;
  std::vector<Offer> offers_;
};

// By the name that `accept --show` gives it, or by one of its nodes.
bool is_called(const AcceptedFabric& fabric, const std::string& name, const NodeNameMap& names);

}  // namespace ibx::history
