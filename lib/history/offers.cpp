#include "history/offers.h"

#include <algorithm>
#include <utility>

#include "history/acceptance.h"

namespace ibx::history {
namespace {

// A file that does not have the subnet managers takes none away, as long as it has their nodes.
void keep_managers(const AcceptedFabric& before, const Graph& graph, AcceptedFabric& offered) {
  for (AcceptedManager manager : before.managers) {
    const auto port = graph.find(before.cabling.members[manager.at.node].guid.value_or(Guid{}), manager.at.port);
    if (!port) continue;
    manager.at = *port;
    offered.managers.push_back(manager);
  }
}

}  // namespace

Offer& Offers::add(Offer offer) {
  for (AcceptedFabric& old : std::exchange(others_, {})) {
    if (!are_one_fabric(old, offer.fabric, names_)) {
      others_.push_back(std::move(old));
    } else {
      // Fabrics that have been cabled together become one.
      offer.before = offer.before.types.empty() ? std::move(old) : joined(offer.before, old, names_);
    }
  }
  return offers_.emplace_back(std::move(offer));
}

void Offers::add(const Snapshot& snapshot) {
  Offer& added = add({AcceptedFabric::of(snapshot), &snapshot});
  if (!snapshot.managers) keep_managers(added.before, snapshot.graph(), added.fabric);
}

void Offers::add_plan(Baseline plan, std::string name) {
  add({AcceptedFabric::of_plan(std::move(plan), std::move(name))});
}

NameIndex Offers::index() const {
  NameIndex all;
  for (const Offer& offer : offers_) {
    add_members(all, offer.before, names_);
    add_members(all, offer.fabric, names_);
  }
  return all;
}

void Offers::limit_to(std::span<const NodeIndex> places) {
  NodeIndex first = 0;
  for (Offer& offer : std::exchange(offers_, {})) {
    const NodeIndex end = first + static_cast<NodeIndex>(offer.before.types.size() + offer.fabric.types.size());
    std::set<NodeIndex> chosen;
    for (const NodeIndex place : places) {
      if (place >= first && place < end) chosen.insert(place - first);
    }
    first = end;
    if (!chosen.empty()) {
      offer.fabric = with_part(offer.before, offer.fabric, chosen, names_);
      offers_.push_back(std::move(offer));
    } else if (!offer.before.types.empty()) {
      others_.push_back(std::move(offer.before));
    }
  }
}

std::vector<AcceptedFabric> Offers::accept(WallTime now) {
  std::vector<AcceptedFabric> accepted = others_;
  for (Offer& offer : offers_) {
    offer.fabric.time = now;
    accepted.push_back(offer.fabric);
  }
  return accepted;
}

bool is_called(const AcceptedFabric& fabric, const std::string& name, const NodeNameMap& names) {
  NameIndex members;
  add_members(members, fabric, names);
  return fabric.name == name || !members.all(name).empty();
}

}  // namespace ibx::history
