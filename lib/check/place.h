// Where a finding or a gap is.
#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "report/link_end.h"

namespace ibx::check {

// A node or one of its ports, which the fabric has or should have.
struct PlaceEnd : LinkEnd {
  std::optional<NodeIndex> index;  // in the graph that is judged; none for a node that is absent or silent
  std::string host;                // the short name of its host, if it is known to be an adapter of one

  [[nodiscard]] std::optional<PortRef> ref() const {
    return index && port.value_or(0) != 0 ? std::optional(PortRef{*index, *port}) : std::nullopt;
  }
  [[nodiscard]] PlaceEnd whole_node() const { return {node(), index, host}; }
  [[nodiscard]] bool is_unknown() const { return !name && !guid; }
  // For finding it by name, where only a host's adapter answers to the host's name.
  [[nodiscard]] NodeType type() const { return host.empty() ? NodeType::switch_node : NodeType::adapter; }
};

struct AtFabric {};
struct AtAddress {
  enum class Type : uint8_t { lid, node_guid, port_guid };
  Type type;
  uint64_t value;
  friend auto operator<=>(const AtAddress&, const AtAddress&) = default;
};
struct AtHost {
  std::string name;
};
struct AtNode {
  PlaceEnd end;
};
struct AtPort {
  PlaceEnd end;
};
// With no port numbers it is a trunk: all the cables between two switches.
struct AtCable {
  PlaceEnd a, b;
};

using Place = std::variant<AtFabric, AtAddress, AtHost, AtNode, AtPort, AtCable>;

// Two for each cable, and one for each port or node. They point into `places`.
std::vector<const PlaceEnd*> ends_of(std::span<const Place> places);

std::string to_string(const Place& place);
// Many places in few words, which an ignore file can read back: "leaf[1-4]" ports 21-22. Cables go by their first end.
std::string to_string(std::span<const Place> places);
// Each of the first few in full.
std::string list_of(std::span<const Place> places);

}  // namespace ibx::check
