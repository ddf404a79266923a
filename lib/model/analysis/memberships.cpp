#include "model/analysis/memberships.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "model/tiers.h"
#include "wire/pkey.h"

namespace ibx {

Memberships memberships_in(std::span<const uint16_t> table) {
  Memberships pkeys(table.begin(), table.end());
  std::erase_if(pkeys, [](uint16_t pkey) { return partition_of(pkey) == 0; });
  std::ranges::sort(pkeys, {}, [](uint16_t pkey) { return std::pair(partition_of(pkey), !is_full_member(pkey)); });
  const auto is_same = [](uint16_t a, uint16_t b) { return partition_of(a) == partition_of(b); };
  pkeys.erase(std::unique(pkeys.begin(), pkeys.end(), is_same), pkeys.end());
  return pkeys;
}

std::string partition_name(uint16_t pkey) { return fmt::format("{:#06x}", partition_of(pkey)); }

std::string memberships_text(std::span<const uint16_t> pkeys) {
  std::vector<std::string> texts;
  for (const uint16_t pkey : pkeys) {
    texts.push_back(fmt::format("{} ({})", partition_name(pkey), is_full_member(pkey) ? "full" : "limited"));
  }
  return texts.empty() ? "no partition" : some_of(texts);
}

std::vector<uint16_t> partitions_between(std::span<const uint16_t> table, std::span<const uint16_t> other) {
  std::vector<uint16_t> common;
  for (const uint16_t pkey : memberships_in(table)) {
    if (std::ranges::any_of(other, [pkey](uint16_t theirs) { return pkeys_match(pkey, theirs); })) {
      common.push_back(partition_of(pkey));
    }
  }
  return common;
}

std::vector<Partition> list_partitions(const Partitions& partitions) {
  std::map<uint16_t, Partition> by_number;
  for (const PKeyTable& table : partitions.tables) {
    for (const uint16_t pkey : memberships_in(table.pkeys)) {
      Partition& partition = by_number[partition_of(pkey)];
      partition.number = partition_of(pkey);
      (is_full_member(pkey) ? partition.full : partition.limited).push_back(table.port);
    }
  }
  std::vector<Partition> list;
  for (auto& [number, partition] : by_number) list.push_back(std::move(partition));
  return list;
}

// Ports with the same memberships are counted together, and there are few such groups.
uint64_t count_separated_pairs(const Partitions& partitions, std::span<const PortRef> ends) {
  std::map<Memberships, uint64_t> sizes;
  uint64_t all = 0;
  for (const PortRef end : ends) {
    const PKeyTable* table = partitions.find(end);
    if (table == nullptr) continue;
    ++sizes[memberships_in(table->pkeys)];
    ++all;
  }
  struct Group {
    uint64_t size;
    const Memberships* last_reached_by = nullptr;
  };
  std::vector<Group> groups;
  std::map<uint16_t, std::vector<size_t>> holders;  // by P_Key, with its top bit
  for (const auto& [pkeys, size] : sizes) {
    for (const uint16_t pkey : pkeys) holders[pkey].push_back(groups.size());
    groups.push_back({size});
  }
  uint64_t separated = 0;
  for (const auto& entry : sizes) {
    const Memberships& pkeys = entry.first;
    uint64_t reached = 0;
    const auto reach_holders_of = [&](uint16_t pkey) {
      for (const size_t group : holders[pkey]) {
        if (std::exchange(groups[group].last_reached_by, &pkeys) != &pkeys) reached += groups[group].size;
      }
    };
    for (const uint16_t pkey : pkeys) {
      reach_holders_of(pkey | full_member_bit);
      if (is_full_member(pkey)) reach_holders_of(partition_of(pkey));
    }
    // A port is no pair with itself. `reached` includes it only if it is a full member of some partition.
    separated += entry.second * (all - reached - (std::ranges::any_of(pkeys, is_full_member) ? 0 : 1));
  }
  return separated;
}

std::vector<PortRef> ports_facing_hosts(const Graph& graph) {
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (size_t number = 1; node.is_switch() && number < node.ports.size(); ++number) {
      const std::optional<PortRef> peer = node.ports[number].peer;
      if (peer && is_host_adapter(graph.node(peer->node))) ports.push_back({index, static_cast<PortNumber>(number)});
    }
  }
  return ports;
}

bool enforces_partitions(const Graph& graph, PortRef port) {
  const std::optional<PortInfo>& info = graph.port(port).info;
  return info && info->get(PortInfo::enforce_inbound) && info->get(PortInfo::enforce_outbound);
}

}  // namespace ibx
