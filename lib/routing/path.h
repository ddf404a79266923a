#pragma once

#include "model/forwarding.h"

namespace ibx::routing {

// One cable, in the direction of travel.
struct Hop {
  PortRef from;
  std::optional<PortRef> to;  // none if the link is up and nothing is known of its far end
  friend bool operator==(const Hop&, const Hop&) = default;
};

enum class PathEnd : uint8_t {
  delivered,
  no_entry,       // or one that names a port which the switch lacks
  dead_port,      // it has no link
  inactive_link,  // it is up, but passes only SMPs
  loop,
  wrong_host,     // an end port that does not have the LID; a switch's own, too
  no_lid,         // the destination has none
  no_partition,   // the cables lead there, but the two ends may not talk
  unread_table,   // from here on the path is unknown, not broken
  private_table,  // the switch may choose among tables that cannot be read
  unknown_link,
};

// A stable name for JSON: "no_entry".
std::string_view to_string(PathEnd end);

// The way that the linear tables give from a port to a LID.
struct Path {
  std::vector<Hop> hops;
  PathEnd end = PathEnd::delivered;
  // The end port that it reached, the port that it could not leave by, or else port 0 of the switch where it ended.
  PortRef at;

  [[nodiscard]] bool is_unknown() const { return end >= PathEnd::unread_table; }
  [[nodiscard]] bool is_broken() const { return end != PathEnd::delivered && !is_unknown(); }
};

// Whether the port is known not to be Active. A file may not say.
bool passes_only_smps(const Port& port);

// Whether the LID is one of those of this port's end port.
bool has_lid(const Graph& graph, PortRef port, Lid lid);

// From an end port. It does not look at partitions.
Path follow_tables(const Graph& graph, const Tables& tables, PortRef source, Lid lid);

// Whether two P_Key tables have a partition in common, of which at least one is a full member.
bool can_talk(std::span<const uint16_t> pkeys, std::span<const uint16_t> others);
// A partition that both name, whatever their membership.
std::optional<uint16_t> common_partition(std::span<const uint16_t> pkeys, std::span<const uint16_t> others);

}  // namespace ibx::routing
