#include "page/grids.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/share.h"
#include "model/naming/host_name.h"
#include "model/tiers.h"

namespace ibx::page {
namespace {

// Nobody builds a deeper tree. A ring or a mesh with few hosts has such "tiers".
constexpr unsigned most_tiers_of_a_tree = 4;
// A longer grid of hosts does not fit on a screen beside its heading.
constexpr size_t most_hosts_in_a_grid = 36;
// Fewer than this are not worth the headings of a grid.
constexpr size_t fewest_hosts_in_a_grid = 4;
// Past this, hosts with one rail are drawn by leaf and port, which takes a tenth of the room.
constexpr size_t most_lone_adapters_by_name = 200;

// leaf2 before leaf10.
struct LineOrder {
  bool operator()(const Grid::Line& a, const Grid::Line& b) const {
    return a.label != b.label ? naturally_before(a.label, b.label) : a.node < b.node;
  }
};

struct Entry {
  Grid::Line row, column;
  CableId cable;
};

Grid grid_of(std::span<const Entry> entries) {
  std::map<Grid::Line, size_t, LineOrder> rows, columns;
  for (const Entry& entry : entries) {
    rows.try_emplace(entry.row);
    columns.try_emplace(entry.column);
  }
  const auto number = [](auto& places, std::vector<Grid::Line>& lines) {
    for (auto& [line, place] : places) {
      place = lines.size();
      lines.push_back(line);
    }
  };
  Grid grid;
  number(rows, grid.rows);
  number(columns, grid.columns);
  for (const Entry& entry : entries) grid.cells.push_back({rows[entry.row], columns[entry.column], entry.cable});
  return grid;
}

// Sets of numbers that can be merged.
class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) { std::iota(parents_.begin(), parents_.end(), 0U); }

  NodeId root_of(NodeId member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void merge(NodeId a, NodeId b) { parents_[root_of(a)] = root_of(b); }

 private:
  std::vector<NodeId> parents_;
};

class GridBuilder {
 public:
  GridBuilder(const FabricMap& map, const check::Layout& layout) : map_(map), layout_(layout) {}

  std::vector<GridSection> take() {
    std::vector<CableId> trunks, others;
    for (CableId id = 0; id < map_.cables.size(); ++id) {
      std::vector<CableId>& list = tier_at(map_.cables[id].a) != 0 && tier_at(map_.cables[id].b) != 0 ? trunks : others;
      list.push_back(id);
    }
    if (is_tree(trunks)) {
      add_tiers(trunks);
    } else {
      add_section("Switches", "The fabric is no tree. A cell is the cables between two switches.", {both_ways(trunks)});
    }
    add_ports(add_hosts(others));
    return std::move(sections_);
  }

 private:
  struct HostRow {
    std::vector<Entry> entries;
    std::optional<NodeId> leaf;  // any one
  };

  [[nodiscard]] unsigned tier_at(MapCable::End end) const { return map_.nodes[end.node].tier; }
  [[nodiscard]] Grid::Line line_of(NodeId node) const { return {map_.nodes[node].label, node}; }

  void add_section(std::string title, std::string explanation, std::vector<Grid> grids) {
    std::erase_if(grids, [](const Grid& grid) { return grid.cells.empty(); });
    if (grids.empty()) return;
    std::ranges::sort(grids, [](const Grid& a, const Grid& b) { return LineOrder()(a.rows.front(), b.rows.front()); });
    sections_.push_back({std::move(title), std::move(explanation), std::move(grids)});
  }

  [[nodiscard]] bool is_tree(std::span<const CableId> trunks) const {
    size_t level = 0;
    for (const CableId id : trunks) {
      const MapCable& cable = map_.cables[id];
      if (std::max(tier_at(cable.a), tier_at(cable.b)) > most_tiers_of_a_tree) return false;
      level += tier_at(cable.a) == tier_at(cable.b) ? 1 : 0;
    }
    return !is_most(level, trunks.size());
  }

  [[nodiscard]] Grid both_ways(std::span<const CableId> trunks) const {
    std::vector<Entry> entries;
    for (const CableId id : trunks) {
      const NodeId a = map_.cables[id].a.node, b = map_.cables[id].b.node;
      entries.push_back({line_of(a), line_of(b), id});
      if (a != b) entries.push_back({line_of(b), line_of(a), id});
    }
    return grid_of(entries);
  }

  void add_tiers(std::span<const CableId> trunks) {
    std::map<unsigned, std::vector<Entry>> by_tier;
    std::vector<CableId> level;
    for (const CableId id : trunks) {
      MapCable::End lower = map_.cables[id].a, upper = map_.cables[id].b;
      if (tier_at(lower) > tier_at(upper)) std::swap(lower, upper);
      if (tier_at(lower) == tier_at(upper)) {
        level.push_back(id);
      } else {
        by_tier[tier_at(lower)].push_back({line_of(lower.node), line_of(upper.node), id});
      }
    }
    for (const auto& [tier, entries] : by_tier) {
      add_section(tier == 1 ? "Leaves by spines" : fmt::format("Tier {} by tier {}", tier, tier + 1),
                  tier == 1 ? "A row is a leaf, a column is a spine, and a cell is the cables between them."
                            : "A row is a switch, a column is one above it, and a cell is the cables between them.",
                  connected_grids(entries));
    }
    add_section("Within a tier", "A cell is the cables between two switches of one tier.", {both_ways(level)});
  }

  [[nodiscard]] std::vector<Grid> connected_grids(std::span<const Entry> entries) const {
    DisjointSets groups(map_.nodes.size());
    for (const Entry& entry : entries) groups.merge(entry.row.node.value_or(0), entry.column.node.value_or(0));
    std::map<NodeId, std::vector<Entry>> by_group;
    for (const Entry& entry : entries) by_group[groups.root_of(entry.row.node.value_or(0))].push_back(entry);
    std::vector<Grid> grids;
    grids.reserve(by_group.size());
    for (const auto& [group, own] : by_group) grids.push_back(grid_of(own));
    return grids;
  }

  // None for a node that is not known to be an adapter of just one host.
  [[nodiscard]] std::optional<std::string> rail_of(const MapNode& node) const {
    if (node.end.host.empty() || node.tier != 0) return std::nullopt;
    if (!node.end.index) return parse_adapter_name(node.end.name.value_or("")).value_or(AdapterName()).adapter;
    if (layout_.hosts.of(*node.end.index)->is_several()) return std::nullopt;
    return layout_.hosts.adapter_at(*node.end.index)->name;
  }

  // Gives the cables that it has no row for.
  std::vector<CableId> add_hosts(std::span<const CableId> cables) {
    std::map<Grid::Line, HostRow, LineOrder> hosts;
    std::map<NodeId, std::string> rail_of_leaf;
    std::vector<CableId> rest;
    // Links come before what is absent, so a plan's host with no adapter's name takes the rail of its leaf.
    for (const CableId id : cables) {
      const MapCable& cable = map_.cables[id];
      const MapNode& adapter = map_.nodes[cable.b.node];
      std::optional<std::string> rail = rail_of(adapter);
      if (!rail) {
        rest.push_back(id);
        continue;
      }
      if (cable.link != nullptr) rail_of_leaf[cable.a.node] = *rail;
      if (cable.link == nullptr && rail->empty()) rail = rail_of_leaf.try_emplace(cable.a.node, "?").first->second;
      if (cable.b.port > 1) *rail += fmt::format(":{}", cable.b.port);
      const Grid::Line host{adapter.end.host};
      hosts[host].entries.push_back({host, {*rail}, id});
      if (tier_at(cable.a) != 0) hosts[host].leaf = cable.a.node;
    }
    const auto is_lone = [](const auto& host) { return host.second.entries.size() == 1 && host.second.leaf; };
    if (static_cast<size_t>(std::ranges::count_if(hosts, is_lone)) > most_lone_adapters_by_name) {
      for (const auto& host : hosts) {
        if (is_lone(host)) rest.push_back(host.second.entries.front().cable);
      }
      std::erase_if(hosts, is_lone);
    }
    add_section("Hosts by rails", "A row is a host, a column is a rail, and a cell is that adapter's cable.",
                host_grids(hosts));
    return rest;
  }

  // Hosts on the same leaves share a grid. Where those are few, hosts with the same rails do.
  [[nodiscard]] std::vector<Grid> host_grids(const std::map<Grid::Line, HostRow, LineOrder>& hosts) const {
    const auto no_leaf = static_cast<NodeId>(map_.nodes.size());
    DisjointSets groups(no_leaf + 1);
    for (const auto& [name, host] : hosts) {
      for (const Entry& entry : host.entries) {
        const MapCable::End near = map_.cables[entry.cable].a;
        if (tier_at(near) != 0) groups.merge(near.node, host.leaf.value_or(no_leaf));
      }
    }
    const auto group_of = [&](const HostRow& host) { return groups.root_of(host.leaf.value_or(no_leaf)); };
    std::map<NodeId, size_t> sizes;
    for (const auto& [name, host] : hosts) ++sizes[group_of(host)];
    std::map<std::pair<NodeId, std::set<std::string>>, std::vector<const HostRow*>> by_group;
    for (const auto& [name, host] : hosts) {
      std::pair key(group_of(host), std::set<std::string>());
      if (sizes[key.first] < fewest_hosts_in_a_grid) {
        key.first = no_leaf;
        for (const Entry& entry : host.entries) key.second.insert(entry.column.label);
      }
      by_group[key].push_back(&host);
    }
    std::vector<Grid> grids;
    for (const auto& [group, rows] : by_group) {
      const size_t count = (rows.size() + most_hosts_in_a_grid - 1) / most_hosts_in_a_grid;
      for (size_t part = 0; part < count; ++part) {
        std::vector<Entry> entries;
        for (size_t row = part * rows.size() / count; row < (part + 1) * rows.size() / count; ++row) {
          entries.insert(entries.end(), rows[row]->entries.begin(), rows[row]->entries.end());
        }
        const auto leaf_of = [this](const Entry& entry) { return map_.cables[entry.cable].a.node; };
        const NodeId leaf = leaf_of(entries.front());
        grids.push_back(grid_of(entries));
        if (std::ranges::all_of(entries, [&](const Entry& entry) { return leaf_of(entry) == leaf; })) {
          grids.back().title = map_.nodes[leaf].label;
        }
      }
    }
    return grids;
  }

  void add_ports(std::span<const CableId> cables) {
    std::map<Grid::Line, std::vector<Entry>, LineOrder> by_switch;
    for (const CableId id : cables) {
      const MapCable::End near = map_.cables[id].a;
      const Grid::Line row = line_of(near.node);
      by_switch[row].push_back({row, {near.port == 0 ? "?" : std::to_string(near.port)}, id});
    }
    std::vector<Grid> grids;
    std::vector<Entry> entries;
    size_t rows = 0;
    for (const auto& [row, own] : by_switch) {
      entries.insert(entries.end(), own.begin(), own.end());
      if (++rows % most_hosts_in_a_grid == 0) grids.push_back(grid_of(std::exchange(entries, {})));
    }
    grids.push_back(grid_of(entries));
    const bool has_hosts = std::ranges::count(sections_, "Hosts by rails", &GridSection::title) != 0;
    add_section(has_hosts ? "Other ports" : "Hosts by leaf and port",
                "A row is a switch, a column is a port, and a cell is the cable in it.", std::move(grids));
  }

  const FabricMap& map_;
  const check::Layout& layout_;
  std::vector<GridSection> sections_;
};

}  // namespace

std::vector<GridSection> grids_of(const FabricMap& map, const check::Layout& layout) {
  return GridBuilder(map, layout).take();
}

}  // namespace ibx::page
