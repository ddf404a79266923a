#include "model/forwarding.h"

#include <algorithm>

namespace ibx {

void UnicastTable::set_top(Lid top) {
  top_ = std::min(top, last_unicast_lid);
  is_read_.resize(block_of(*top_) + 1);
  exits_.resize(is_read_.size() * LinearForwardingBlock::entries, no_route);
}

std::optional<LinearForwardingBlock> UnicastTable::block(unsigned number) const {
  if (number >= block_count() || !is_read_[number]) return std::nullopt;
  return LinearForwardingBlock::from(Bytes(exits_).subspan(size_t{number} * LinearForwardingBlock::entries));
}

void UnicastTable::set_block(unsigned number, const LinearForwardingBlock& block) {
  if (number >= block_count()) return;
  std::ranges::copy(block.bytes, &exits_[size_t{number} * LinearForwardingBlock::entries]);
  is_read_[number] = true;
}

std::optional<PortNumber> UnicastTable::exit_for(Lid lid) const {
  if (!top_) return std::nullopt;
  if (lid > *top_) return no_route;
  return is_read_[block_of(lid)] ? std::optional(exits_[raw(lid)]) : std::nullopt;
}

void MulticastTable::set_block(Place place, const MulticastForwardingBlock& masks) {
  unread.erase(place);
  blocks.erase(place);
  if (masks != MulticastForwardingBlock()) blocks.emplace(place, masks);
}

std::optional<PortMask> MulticastTable::ports_for(Lid mlid) const {
  using Masks = MulticastForwardingBlock;
  if (!mlid_count) return std::nullopt;
  PortMask ports;
  const unsigned index = raw(mlid) - Masks::first_mlid;
  if (index >= *mlid_count) return ports;
  const Place first{static_cast<uint16_t>(index / Masks::entries), 0};
  if (const auto gap = unread.lower_bound(first); gap != unread.end() && gap->block == first.block) return std::nullopt;
  for (auto each = blocks.lower_bound(first); each != blocks.end() && each->first.block == first.block; ++each) {
    ports |= PortMask(each->second.at(index % Masks::entries)) << size_t{each->first.position} * Masks::ports_per_mask;
  }
  return ports;
}

std::vector<Lid> MulticastTable::mlids() const {
  using Masks = MulticastForwardingBlock;
  std::set<Lid> found;
  for (const auto& [place, masks] : blocks) {
    for (unsigned entry = 0; entry < Masks::entries; ++entry) {
      const unsigned index = place.block * Masks::entries + entry;
      if (index < mlid_count && masks.at(entry) != 0) found.insert(static_cast<Lid>(Masks::first_mlid + index));
    }
  }
  return {found.begin(), found.end()};
}

uint16_t mlids_in_use(const SwitchInfo& info) {
  using Masks = MulticastForwardingBlock;
  const int capacity = std::min<int>(info.get(SwitchInfo::multicast_capacity), Masks::most_mlids);
  const int top = raw(info.get(SwitchInfo::multicast_top));
  return static_cast<uint16_t>(top == 0 ? capacity : std::clamp(top + 1 - int{Masks::first_mlid}, 0, capacity));
}

const SwitchTables* Tables::find(NodeIndex node) const {
  const auto found = std::ranges::lower_bound(switches, node, {}, &SwitchTables::node);
  return found != switches.end() && found->node == node ? &*found : nullptr;
}

}  // namespace ibx
