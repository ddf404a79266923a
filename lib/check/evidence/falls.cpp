#include "check/evidence/falls.h"

#include <algorithm>
#include <set>

#include "base/share.h"

namespace ibx::check {
namespace {

// Switches restart at different times, so the far ends of one node's cables have seen different numbers of its
// restarts: 87 and 37 on a real fabric. Only a count this many times the others' is the cable's own.
constexpr uint64_t widest_spread_of_restarts = 10;
constexpr size_t fewest_cables_of_a_pattern = 3;

// One cable, as seen from one of its nodes.
struct Side {
  PortRef near, far;
  std::optional<uint64_t> near_count, far_count;

  // The falls that only the far end remembers.
  [[nodiscard]] uint64_t forgotten() const {
    return far_count.value_or(0) - std::min(far_count.value_or(0), near_count.value_or(0));
  }
};

class FallCounts {
 public:
  FallCounts(const Layout& layout, const Falls::CountAt& count_at) : layout_(layout) {
    for (const Cable& cable : layout.cables.all()) {
      std::optional<uint64_t> a, b;
      for (const Link& plane : cable.planes) {
        a = std::max(a, count_at(plane.a));
        b = std::max(b, count_at(plane.b));
      }
      sides_[device_of(cable.a())].push_back({cable.a(), cable.b(), a, b});
      sides_[device_of(cable.b())].push_back({cable.b(), cable.a(), b, a});
    }
    for (const auto& [device, sides] : sides_) {
      if (layout.is_switch(device) && has_restarted(sides)) restarted_.insert(device);
    }
  }

  [[nodiscard]] const std::map<NodeIndex, std::vector<Side>>& sides() const { return sides_; }
  [[nodiscard]] const std::set<NodeIndex>& restarted_switches() const { return restarted_; }

  // Whether what only the far end remembers were restarts of the near node.
  [[nodiscard]] bool are_restarts(const Side& side) const {
    std::vector<uint64_t> witnesses;
    for (const Side& other : sides_.at(device_of(side.near))) {
      // A far end that has restarted itself has forgotten what came before.
      const bool may_have_forgotten = other.near_count > other.far_count || restarted_.contains(device_of(other.far));
      if (&other == &side || !other.far_count) continue;
      if (!may_have_forgotten || is_comparable(other.forgotten(), side)) witnesses.push_back(other.forgotten());
    }
    if (witnesses.empty()) return true;
    // Two ports can share a bad transceiver, so among many cables one witness is too few.
    std::ranges::sort(witnesses, std::greater());
    return is_comparable(witnesses[witnesses.size() >= fewest_cables_of_a_pattern ? 1 : 0], side);
  }

 private:
  static bool is_comparable(uint64_t count, const Side& side) {
    return count != 0 && count >= side.forgotten() / widest_spread_of_restarts;
  }

  // What restarts as one: a switch with all its chips, or a host with all its adapters.
  [[nodiscard]] NodeIndex device_of(PortRef port) const {
    const Host* host = layout_.hosts.of(port.node);
    if (host != nullptr && !host->is_several()) return host->adapters.front().port.node;
    return layout_.cables.first_chip(port.node);
  }

  // Hosts restart so often that they soon forget a switch's restart. Other switches do not.
  [[nodiscard]] bool has_restarted(std::span<const Side> sides) const {
    size_t trunks = 0, showing = 0, all_showing = 0;
    for (const Side& side : sides) {
      const bool shows = side.near_count && side.forgotten() != 0;
      all_showing += shows ? 1 : 0;
      if (!layout_.is_switch(side.far.node) || !side.far_count || !side.near_count) continue;
      ++trunks;
      showing += shows ? 1 : 0;
    }
    return all_showing > 1 && (trunks != 0 ? is_most(showing, trunks) : is_most(all_showing, sides.size()));
  }

  const Layout& layout_;
  std::map<NodeIndex, std::vector<Side>> sides_;  // by device
  std::set<NodeIndex> restarted_;
};

}  // namespace

Falls::Falls(const Layout& layout, const CountAt& count_at) {
  const FallCounts counts(layout, count_at);
  restarted_switches_.assign(counts.restarted_switches().begin(), counts.restarted_switches().end());
  for (const auto& [device, sides] : counts.sides()) {
    for (const Side& side : sides) {
      if (side.far_count.value_or(0) == 0 || side.near_count > side.far_count) continue;
      const uint64_t restarts = side.forgotten() != 0 && counts.are_restarts(side) ? side.forgotten() : 0;
      cables_[layout.leading_end(side.near)] = {side.far_count.value_or(0) - restarts, restarts, side.near};
    }
  }
}

}  // namespace ibx::check
