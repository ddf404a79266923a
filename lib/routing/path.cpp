#include "routing/path.h"

#include <algorithm>
#include <array>

#include "wire/pkey.h"

namespace ibx::routing {
namespace {

PathEnd end_of_arrival(const Graph& graph, PortRef port, Lid lid) {
  if (!graph.node(port.node).is_addressed(port.port)) return PathEnd::unknown_link;
  return has_lid(graph, port, lid) ? PathEnd::delivered : PathEnd::wrong_host;
}

// Moves `path.at` to the port that the switch sends by, or says why the path ends here.
std::optional<PathEnd> choose_exit(const Graph& graph, const Tables& tables, Lid lid, Path& path) {
  const NodeIndex node = path.at.node;
  path.at.port = 0;
  if (std::ranges::any_of(path.hops, [node](const Hop& hop) { return hop.from.node == node; })) return PathEnd::loop;
  const SwitchTables* own = tables.find(node);
  const std::optional<PortNumber> exit = own != nullptr ? own->unicast.exit_for(lid) : std::nullopt;
  if (!exit) return PathEnd::unread_table;
  if (*exit == no_route || *exit > graph.node(node).port_count()) return PathEnd::no_entry;
  if (*exit == 0) return end_of_arrival(graph, path.at, lid);
  path.at.port = *exit;
  return std::nullopt;
}

// Moves `path.at` to the other end of its cable, or says why the path ends here.
std::optional<PathEnd> cross_cable(const Graph& graph, Path& path) {
  const Port& exit = graph.port(path.at);
  if (!exit.peer && !exit.link_up()) return exit.info ? PathEnd::dead_port : PathEnd::unknown_link;
  path.hops.push_back({path.at, exit.peer});
  if (passes_only_smps(exit) || (exit.peer && passes_only_smps(graph.port(*exit.peer)))) {
    return PathEnd::inactive_link;
  }
  if (!exit.peer) return PathEnd::unknown_link;
  path.at = *exit.peer;
  return std::nullopt;
}

}  // namespace

std::string_view to_string(PathEnd end) {
  constexpr auto names =
      std::to_array<std::string_view>({"delivered", "no_entry", "dead_port", "inactive_link", "loop", "wrong_host",
                                       "no_lid", "no_partition", "unread_table", "private_table", "unknown_link"});
  static_assert(names.size() == raw(PathEnd::unknown_link) + 1);
  return names.at(raw(end));
}

bool passes_only_smps(const Port& port) {
  const PortState state = port.info ? port.info->get(PortInfo::state) : PortState::no_change;
  return state != PortState::no_change && state != PortState::active;
}

bool has_lid(const Graph& graph, PortRef port, Lid lid) {
  const Node& node = graph.node(port.node);
  const Lid base = node.lid(port.port);
  return is_unicast(base) && lid >= base && raw(lid) - raw(base) < 1 << node.lmc(port.port);
}

Path follow_tables(const Graph& graph, const Tables& tables, PortRef source, Lid lid) {
  constexpr size_t usual_hops = 6;
  Path path{.at = source};
  path.hops.reserve(usual_hops);
  std::optional<PathEnd> end;
  while (!end) {
    if (graph.node(path.at.node).is_switch()) {
      end = choose_exit(graph, tables, lid, path);
    } else if (!path.hops.empty() || has_lid(graph, source, lid)) {
      end = end_of_arrival(graph, path.at, lid);
    }
    if (!end) end = cross_cable(graph, path);
  }
  path.end = *end;
  return path;
}

bool can_talk(std::span<const uint16_t> pkeys, std::span<const uint16_t> others) {
  return std::ranges::find_first_of(pkeys, others, pkeys_match) != pkeys.end();
}

std::optional<uint16_t> common_partition(std::span<const uint16_t> pkeys, std::span<const uint16_t> others) {
  const auto found = std::ranges::find_first_of(pkeys, others, [](uint16_t one, uint16_t other) {
    return partition_of(one) != 0 && partition_of(one) == partition_of(other);
  });
  return found == pkeys.end() ? std::nullopt : std::optional(partition_of(*found));
}

}  // namespace ibx::routing
