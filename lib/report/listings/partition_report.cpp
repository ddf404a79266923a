#include "report/listings/partition_report.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "model/tiers.h"
#include "wire/pkey.h"

namespace ibx {
namespace {

// Every port of the adapter that has a cable.
bool has_whole_adapter(const Graph& graph, std::span<const PortRef> ports, NodeIndex index) {
  const Node& node = graph.node(index);
  for (unsigned number = 1; number <= node.port_count(); ++number) {
    const PortRef port{index, static_cast<PortNumber>(number)};
    if (graph.port(port).peer && !std::ranges::binary_search(ports, graph.end_port(port))) return false;
  }
  return true;
}

}  // namespace

std::optional<bool> PartitionReach::can_talk() const {
  if (std::ranges::any_of(pairs, [](const Pair& pair) { return pair.partitions && !pair.partitions->empty(); })) {
    return true;
  }
  const bool is_known = std::ranges::all_of(pairs, [](const Pair& pair) { return pair.partitions.has_value(); });
  return is_known && !pairs.empty() ? std::optional(false) : std::nullopt;
}

PartitionReach PartitionReport::reach(std::span<const PortRef> from, std::span<const PortRef> to) const {
  PartitionReach reach;
  for (const PortRef near : from) {
    for (const PortRef far : to) {
      const PKeyTable *own = partitions_.find(near), *other = partitions_.find(far);
      reach.pairs.push_back({near, far});
      if (own != nullptr && other != nullptr)
        reach.pairs.back().partitions = partitions_between(own->pkeys, other->pkeys);
    }
  }
  return reach;
}

// A host stands for all its adapters. `ports` are in order.
std::string PartitionReport::members_text(std::span<const PortRef> ports) const {
  std::map<std::string, std::set<std::string>> hosts_by_adapter;  // whole hosts are under ""
  std::vector<std::string> unnamed;
  size_t switches = 0, others = 0;
  for (const PortRef port : ports) {
    const Node& node = graph_.node(port.node);
    const Host* host = hosts_.of(port.node);
    const auto is_whole = [&](const HostAdapter& adapter) {
      return has_whole_adapter(graph_, ports, adapter.port.node);
    };
    if (!is_host_adapter(node)) {
      ++(node.is_switch() ? switches : others);
    } else if (host == nullptr || host->is_localhost() || host->is_several()) {
      unnamed.push_back(to_string(ends_.at(port)));
    } else if (std::ranges::all_of(host->adapters, is_whole)) {
      hosts_by_adapter[""].insert(host->name);
    } else {
      const HostAdapter& adapter = *hosts_.adapter_at(port.node);
      hosts_by_adapter[fmt::format(" {}{}", adapter.name, is_whole(adapter) ? "" : fmt::format(" port {}", port.port))]
          .insert(host->name);
    }
  }
  std::vector<std::string> items;
  for (const auto& [adapter, hosts] : hosts_by_adapter)
    items.push_back(to_host_list({hosts.begin(), hosts.end()}) + adapter);
  items.insert(items.end(), unnamed.begin(), unnamed.end());
  if (switches != 0) items.push_back(count_of(switches, "switch", "switches"));
  if (others != 0)
    items.push_back(count_of(others, "port of a router or aggregation node", "ports of routers or aggregation nodes"));
  return items.empty() ? "none" : without_controls(join(items, ", "));
}

void PartitionReport::write_text(Output& out) const {
  for (const Partition& partition : list_) {
    out.print("{}{}: {}\n", partition_name(partition.number), partition.number == default_partition ? " (default)" : "",
              count_of(partition.full.size() + partition.limited.size(), "port"));
    out.print("  full:    {}\n  limited: {}\n", members_text(partition.full), members_text(partition.limited));
  }
  std::vector<PortRef> outside;
  for (const PKeyTable& table : partitions_.tables) {
    if (memberships_in(table.pkeys).empty()) outside.push_back(table.port);
  }
  if (!outside.empty()) out.print("in no partition: {}\n", members_text(outside));
}

void PartitionReport::write_memberships(Output& out, const std::vector<PortRef>& ports) const {
  std::map<std::string, std::vector<PortRef>> alike;
  for (const PortRef port : ports) {
    const PKeyTable* table = partitions_.find(port);
    alike[table != nullptr ? memberships_text(memberships_in(table->pkeys)) : "not read"].push_back(port);
  }
  for (const auto& [text, members] : alike) {
    const std::string who = graph_.node(members.front().node).is_switch()
                                ? without_controls(to_string(ends_.at(members.front())))
                                : members_text(members);
    out.print("  {}: {}\n", who, text);
  }
}

void PartitionReport::write_text(Output& out, const PartitionReach& reach) const {
  std::set<PortRef> from, to;
  std::set<std::string> partitions;
  size_t talking = 0;
  for (const PartitionReach::Pair& pair : reach.pairs) {
    from.insert(pair.from);
    to.insert(pair.to);
    if (!pair.partitions || pair.partitions->empty()) continue;
    ++talking;
    for (const uint16_t partition : *pair.partitions) partitions.insert(partition_name(partition));
  }
  if (talking != 0) {
    out.print(
        "they can talk, through P_Key {}{}\n", join(std::vector(partitions.begin(), partitions.end()), ", "),
        talking == reach.pairs.size() ? "" : fmt::format(" ({} of {} pairs of ports)", talking, reach.pairs.size()));
  } else if (reach.can_talk().has_value()) {
    out.write("they cannot talk: no partition has both, with at least one as a full member\n");
  } else {
    out.write("it is unknown whether they can talk, since not all of their P_Key tables were read\n");
  }
  write_memberships(out, {from.begin(), from.end()});
  write_memberships(out, {to.begin(), to.end()});
}

void PartitionReport::write_json(JsonWriter& json) const {
  const auto write_ends = [&](std::string_view name, std::span<const PortRef> ports) {
    const auto list = json.key(name).array();
    for (const PortRef port : ports) ibx::write_json(json, LinkEnd::at(graph_, port, names_));
  };
  const auto list = json.key("partitions").array();
  for (const Partition& partition : list_) {
    const auto object = json.object();
    json.member("pkey", partition_name(partition.number));
    write_ends("full", partition.full);
    write_ends("limited", partition.limited);
  }
}

void PartitionReport::write_json(JsonWriter& json, const PartitionReach& reach) const {
  json.member("can_talk", reach.can_talk());
  const auto list = json.key("pairs").array();
  for (const PartitionReach::Pair& pair : reach.pairs) {
    const auto object = json.object();
    ibx::write_json(json.key("from"), LinkEnd::at(graph_, pair.from, names_));
    ibx::write_json(json.key("to"), LinkEnd::at(graph_, pair.to, names_));
    if (!pair.partitions) {
      json.member("pkeys", nullptr);
      continue;
    }
    const auto pkeys = json.key("pkeys").array();
    for (const uint16_t partition : *pair.partitions) json.value(partition_name(partition));
  }
}

}  // namespace ibx
