#include "check/place.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "model/naming/host_name.h"
#include "model/naming/port_list.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

constexpr size_t most_ranges_shown = 6;

// " ports 1-4,7", or nothing.
std::string ports_text(const std::set<PortNumber>& ports) {
  return ports.empty() ? "" : fmt::format(" {} {}", ports.size() == 1 ? "port" : "ports", to_port_list(ports));
}

// Names in quotes, each a range, with what follows it: the adapter, if any, and the ports.
struct NameRange {
  std::string names, adapter, ports;
};

std::string text_of(const NameRange& range) {
  return fmt::format("\"{}{}{}\"{}", range.names, range.adapter.empty() ? "" : " ", range.adapter, range.ports);
}

// "gpu[01-16] mlx5_[0-3]" in place of a range for each rail.
std::vector<NameRange> with_rails_joined(std::span<const NameRange> ranges) {
  std::vector<NameRange> joined;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> adapters_of;
  for (const NameRange& range : ranges) {
    if (range.adapter.empty()) {
      joined.push_back(range);
    } else {
      adapters_of[{range.names, range.ports}].push_back(range.adapter);
    }
  }
  for (const auto& [hosts, adapters] : adapters_of) {
    const std::string list = to_host_list(adapters);
    for (const std::string_view rails : split_host_list(list))
      joined.push_back({hosts.first, std::string(rails), hosts.second});
  }
  return joined;
}

// Nodes that differ only in a number and have the same ports become one range.
std::string ends_text(std::span<const PlaceEnd> ends) {
  std::map<std::string, std::pair<const PlaceEnd*, std::set<PortNumber>>> by_node;
  for (const PlaceEnd& end : ends) {
    auto& [example, ports] = by_node[to_string(end.node())];
    example = &end;
    if (end.port.value_or(0) != 0) ports.insert(*end.port);
  }
  std::vector<std::string> items;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> names_by_rest;  // by adapter and ports
  for (const auto& [text, node] : by_node) {
    const auto& [end, ports] = node;
    const std::string name = end->short_name.value_or(end->name.value_or(""));
    const auto adapter = end->host.empty() ? std::nullopt : parse_adapter_name(name);
    if (name.empty() || end->shares_name || name.find_first_of(",[]\"") != std::string::npos) {
      items.push_back(text + ports_text(ports));
    } else if (adapter && !adapter->adapter.empty()) {
      names_by_rest[{adapter->adapter, ports_text(ports)}].push_back(adapter->host);
    } else {
      names_by_rest[{"", ports_text(ports)}].push_back(name);
    }
  }
  std::vector<NameRange> ranges;
  for (const auto& [rest, names] : names_by_rest) {
    const std::string list = to_host_list(names);
    for (const std::string_view range : split_host_list(list))
      ranges.push_back({std::string(range), rest.first, rest.second});
  }
  // An adapter's own name is easier to search for, so it is given up only to make room.
  if (items.size() + ranges.size() > most_ranges_shown) ranges = with_rails_joined(ranges);
  for (const NameRange& range : ranges) items.push_back(text_of(range));
  std::ranges::sort(items, naturally_before);
  return some_of(items, most_ranges_shown);
}

std::string address_text(const AtAddress& address) {
  if (address.type == AtAddress::Type::lid) return fmt::format("LID {}", address.value);
  return (address.type == AtAddress::Type::port_guid ? "port GUID " : "GUID ") + to_string(Guid{address.value});
}

}  // namespace

std::vector<const PlaceEnd*> ends_of(std::span<const Place> places) {
  std::vector<const PlaceEnd*> ends;
  for (const Place& place : places) {
    if (const auto* node = std::get_if<AtNode>(&place)) ends.push_back(&node->end);
    if (const auto* port = std::get_if<AtPort>(&place)) ends.push_back(&port->end);
    if (const auto* cable = std::get_if<AtCable>(&place)) ends.insert(ends.end(), {&cable->a, &cable->b});
  }
  return ends;
}

std::string to_string(const Place& place) {
  if (const auto* address = std::get_if<AtAddress>(&place)) return address_text(*address);
  if (const auto* host = std::get_if<AtHost>(&place)) return to_string(LinkEnd{host->name});
  const auto ends = ends_of({&place, 1});
  if (ends.empty()) return "the fabric";
  return ends.size() == 1 ? to_string(*ends[0]) : link_text(*ends[0], *ends[1]);
}

std::string to_string(std::span<const Place> places) {
  if (places.size() < 2) return to_string(places.empty() ? Place() : places.front());
  std::vector<PlaceEnd> near, far;
  for (const Place& place : places) {
    if (const auto* host = std::get_if<AtHost>(&place)) near.push_back({{host->name}});
    const auto ends = ends_of({&place, 1});
    if (!ends.empty()) near.push_back(*ends[0]);
    if (ends.size() == 2 && !ends[0]->port) far.push_back(*ends[1]);
  }
  return far.empty() ? ends_text(near) : ends_text(near) + " <-> " + ends_text(far);
}

std::string list_of(std::span<const Place> places) {
  std::vector<std::string> texts;
  for (const Place& place : places) texts.push_back(to_string(place));
  return some_of(texts);
}

}  // namespace ibx::check
