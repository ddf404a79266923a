#include "formats/lost_switches.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "formats/csv.h"
#include "formats/fabric_file.h"
#include "formats/picture/dot_writer.h"

namespace ibx {
namespace {

// The ports whose far end is unknown: the link is up and nothing answered behind it, or the port itself was not read.
std::vector<PortRef> unexplored_ports(const Topology& topology) {
  std::vector<PortRef> ports;
  if (topology.failures.empty()) return ports;
  for (NodeIndex index = 0; index < topology.graph.size(); ++index) {
    const Node& node = topology.graph.node(index);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const PortRef ref{index, static_cast<PortNumber>(number)};
      const Port& port = node.ports[number];
      const bool could_be_explored = node.is_switch() || ref == topology.graph.origin();
      if (could_be_explored && !port.peer && (!port.info || port.link_up())) ports.push_back(ref);
    }
  }
  return ports;
}

bool misses_a_fabric(const NewResult& result) {
  return result.missed_a_port ||
         std::ranges::any_of(result.fabrics, [](const Snapshot& fabric) { return fabric.graph().size() == 0; });
}

// A list of ports has no node GUIDs, so a node goes by those of its ports too.
std::vector<Guid> all_guids_of(const Node& node) {
  std::vector<Guid> guids{node.guid()};
  for (const Port& port : node.ports) {
    if (port.guid != Guid{} && port.guid != guids.back()) guids.push_back(port.guid);
  }
  return guids;
}

// Compares one fabric of the old file with all fabrics of the new result.
class OldFabric {
 public:
  OldFabric(const Graph& old, const NewResult& result) : old_(old), result_(result), is_found_(old.size()) {
    for (NodeIndex index = 0; index < old.size(); ++index) {
      for (const Guid guid : all_guids_of(old.node(index))) by_guid_.emplace(guid, index);
    }
    for (const Snapshot& fabric : result.fabrics) {
      for (const Node& node : fabric.graph().nodes()) {
        if (const auto same = find(node)) is_found_[*same] = true;
      }
    }
  }

  [[nodiscard]] size_t count_lost_switches() const {
    std::set<NodeIndex> lost;
    for (const Snapshot& fabric : result_.fabrics) {
      for (const PortRef port : unexplored_ports(fabric.topology)) add_lost_behind(fabric.graph(), port, lost);
    }
    std::unordered_set<NodeIndex> visited;
    for (NodeIndex index = 0; index < old_.size(); ++index) {
      if (!old_.node(index).is_switch() || is_found_[index] || visited.contains(index)) continue;
      const MissingGroup group = missing_group_of(index);
      visited.insert(group.switches.begin(), group.switches.end());
      const bool is_behind_silence =
          std::ranges::any_of(group.switches, [&](NodeIndex one) { return lost.contains(one); });
      // A group with no cable to any switch that was found is a whole missing fabric. If its local port has been down
      // since the host started, that is the only sign of it.
      const bool is_lost_fabric =
          !group.touches_found_switch && (misses_a_fabric(result_) || !result_.ports_were_named);
      if (is_behind_silence || is_lost_fabric) lost.insert(group.switches.begin(), group.switches.end());
    }
    return lost.size();
  }

 private:
  // Switches that were not found, and were cabled to each other.
  struct MissingGroup {
    std::set<NodeIndex> switches;
    bool touches_found_switch = false;
  };

  [[nodiscard]] std::optional<NodeIndex> find(const Node& node) const {
    for (const Guid guid : all_guids_of(node)) {
      if (const auto same = by_guid_.find(guid); same != by_guid_.end()) return same->second;
    }
    return std::nullopt;
  }

  // Adds the missing switch that the old file has behind an unexplored port. If a host was there, and the port could
  // not be read, adds the port's own switch.
  void add_lost_behind(const Graph& now, PortRef port, std::set<NodeIndex>& lost) const {
    const auto same = find(now.node(port.node));
    if (!same || port.port > old_.node(*same).port_count()) return;
    const auto peer = old_.port({*same, port.port}).peer;
    if (!peer || is_found_[peer->node]) return;
    if (old_.node(peer->node).is_switch()) {
      lost.insert(peer->node);
    } else if (!now.port(port).info) {
      lost.insert(*same);
    }
  }

  [[nodiscard]] MissingGroup missing_group_of(NodeIndex first) const {
    MissingGroup group{{first}};
    for (std::vector<NodeIndex> pending{first}; !pending.empty();) {
      const Node& node = old_.node(pending.back());
      pending.pop_back();
      for (const Port& port : node.ports) {
        if (!port.peer || !old_.node(port.peer->node).is_switch()) continue;
        if (is_found_[port.peer->node]) {
          group.touches_found_switch = true;
        } else if (group.switches.insert(port.peer->node).second) {
          pending.push_back(port.peer->node);
        }
      }
    }
    return group;
  }

  const Graph& old_;
  const NewResult& result_;
  std::unordered_map<Guid, NodeIndex> by_guid_;
  std::vector<bool> is_found_;
};

size_t count_occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size())) ++count;
  return count;
}

// A plan gives no types. But ibx writes a switch first in each row, and a host's adapter has at most two cables.
std::optional<size_t> count_switches_in_plan(std::string_view text) {
  constexpr size_t near_column = 0, far_column = 2, columns = 4, most_cables_of_an_adapter = 2;
  std::set<std::string> switches;
  std::unordered_map<std::string, size_t> cables_to;
  const Result<> read = for_each_csv_row(text, {}, columns, [&](const CsvRow& row) {
    if (row.cells.size() < columns) return Result<>();
    switches.insert(row.cells[near_column]);
    if (++cables_to[row.cells[far_column]] > most_cables_of_an_adapter) switches.insert(row.cells[far_column]);
    return Result<>();
  });
  return read ? std::optional(switches.size()) : std::nullopt;
}

// For files that cannot be parsed into a graph: counts a word that occurs once for each switch. A comment with that
// word is either in both files, or makes the old one seem larger, which only prevents an overwrite.
std::optional<size_t> count_switches_in(std::string_view text, FileKind kind) {
  switch (kind) {
    case FileKind::topology:
    case FileKind::node_list:
      return count_occurrences(text, "Switch\t");
    case FileKind::json:
      return count_occurrences(text, "\"switch\"");
    case FileKind::dot:
      return count_switch_boxes(text);
    case FileKind::slurm:
      return count_occurrences(to_lower(text), "switchname=");
    case FileKind::plan:
      return count_switches_in_plan(text);
    default:
      return std::nullopt;
  }
}

std::string lacks_switches(size_t count) {
  return fmt::format("the new result lacks {} that it has", count_of(count, "switch", "switches"));
}

std::optional<std::string> compare_counts(std::string_view old_content, const NewResult& result, size_t unexplored) {
  if (misses_a_fabric(result)) return "the new result may lack a fabric that it has";
  const auto before = count_switches_in(old_content, result.kind), now = count_switches_in(result.content, result.kind);
  if (unexplored == 0) return std::nullopt;
  if (!before || !now) return "it cannot be read, and the new result is incomplete";
  if (*before > *now) return lacks_switches(*before - *now);
  // A list of adapters has no switches to count. A host that hangs removes one line and leaves one unexplored port, so
  // if more lines than that are missing, a switch is silent.
  const bool lacks_more_than_hung_hosts =
      result.kind == FileKind::node_list && *before == 0 &&
      count_occurrences(old_content, "\n") > count_occurrences(result.content, "\n") + unexplored;
  if (lacks_more_than_hung_hosts) return "the new result lacks the nodes behind a switch that did not answer";
  return std::nullopt;
}

}  // namespace

std::optional<std::string> describe_loss(std::string_view old_content, const NewResult& result) {
  if (std::ranges::all_of(result.fabrics, [](const Snapshot& fabric) { return fabric.graph().links().empty(); })) {
    return "no cable was found";
  }
  if (result.kind == FileKind::diff) return std::nullopt;  // a diff is meant to show what is missing
  size_t unexplored = 0;
  for (const Snapshot& fabric : result.fabrics) unexplored += unexplored_ports(fabric.topology).size();
  if (unexplored == 0 && !misses_a_fabric(result) && result.ports_were_named) return std::nullopt;

  const Result<FabricFile> old = parse_fabric_file(old_content, {}, {});
  if (!old) return compare_counts(old_content, result, unexplored);
  size_t lost = 0;
  for (const Snapshot& fabric : old->fabrics) lost += OldFabric(fabric.graph(), result).count_lost_switches();
  if (lost != 0) return lacks_switches(lost);
  if (misses_a_fabric(result) && old->fabrics.size() > result.fabrics.size())
    return "the new result lacks a fabric that it has";
  return std::nullopt;
}

}  // namespace ibx
