#include "routing/crossing.h"

#include <algorithm>

#include "base/sorted.h"
#include "routing/mesh.h"
#include "routing/private_tables.h"

namespace ibx::routing {
namespace {

bool tables_tell_all(const Mesh& mesh, const Tables& tables) {
  return tables.failures.empty() && std::ranges::all_of(mesh.switches, [](const Mesh::Switch& one) {
           return one.tables != nullptr && one.tables->adaptive_routing == false;
         });
}

// For each destination it walks backwards from the trunks, so the work grows with what crosses them.
class CrossingSearch {
 public:
  CrossingSearch(const Mesh& mesh, const std::set<PortRef>& trunks, std::span<const PortRef> left_out,
                 std::span<const std::vector<PortRef>> groups)
      : mesh_(mesh), group_switches_(groups.size()), found_{.in_group = std::vector<bool>(groups.size())} {
    for (ChannelIndex index = 0; index < mesh.channels.size(); ++index) {
      const Channel& channel = mesh.channels[index];
      if (channel.leads != Channel::Leads::to_switch || mesh.joins_planes(channel)) continue;
      const Way way{channel.from, channel.to, channel.port};
      if (trunks.contains(mesh.port_of(index))) trunks_.push_back(way);
      ways_in_[channel.to].push_back(way);
    }
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const PortRef port : groups[group]) groups_at_[port].push_back(group);
    }
    std::map<Plane, uint64_t> on_plane;
    for (const Terminal& terminal : mesh.terminals) {
      if (!terminal.is_host || std::ranges::binary_search(left_out, terminal.port)) continue;
      hosts_at_[terminal.at].push_back(&terminal);
      found_.all_routes += 2 * on_plane[mesh.plane_of(terminal)]++;
      for (const size_t group : groups_at_[terminal.port]) group_switches_[group].insert(terminal.at);
    }
  }

  Crossing by_tables() {
    for (const auto& hosts : hosts_at_) {
      for (const Terminal* to : hosts) {
        begin_destination();
        for (unsigned offset = 0; offset < to->lid_count; ++offset) {
          const auto lid = static_cast<Lid>(raw(to->lid) + offset);
          walk_back([&](const Way& way) { return mesh_.switches[way.from].tables->unicast.exit_for(lid) == way.port; });
        }
        count({&to, 1});
      }
    }
    return finish(Crossing::Basis::tables);
  }

  Crossing by_shortest_paths() {
    Distances distances(mesh_);
    for (SwitchIndex leaf = 0; leaf < hosts_at_.size(); ++leaf) {
      if (hosts_at_[leaf].empty()) continue;
      const std::vector<uint16_t>& left = distances.from(leaf);
      begin_destination();
      walk_back([&left](const Way& way) { return left[way.from] == left[way.to] + 1; });
      count(hosts_at_[leaf]);
    }
    return finish(Crossing::Basis::shortest_paths);
  }

 private:
  // Copied from the channels, so that the ways into one switch lie together in memory.
  struct Way {
    SwitchIndex from, to;
    PortNumber port;
  };

  void begin_destination() {
    senders_.clear();
    first_walk_ = walk_ + 1;
  }
  [[nodiscard]] bool is_sender(SwitchIndex at) const { return last_walk_at_[at] >= first_walk_; }

  // Adds the switches whose packets reach one of the trunks.
  template <typename IsTaken>
  void walk_back(const IsTaken& is_taken) {
    ++walk_;
    std::vector<SwitchIndex> reached;
    const auto follow = [&](const Way& way) {
      if (last_walk_at_[way.from] == walk_ || !is_taken(way)) return;
      if (!is_sender(way.from)) senders_.push_back(way.from);
      last_walk_at_[way.from] = walk_;
      reached.push_back(way.from);
    };
    std::ranges::for_each(trunks_, follow);
    while (!reached.empty()) {
      const SwitchIndex at = reached.back();
      reached.pop_back();
      std::ranges::for_each(ways_in_[at], follow);
    }
  }

  void count(std::span<const Terminal* const> destinations) {
    uint64_t sources = 0;
    for (const SwitchIndex at : senders_) {
      sources += hosts_at_[at].size();
      has_sent_[at] = true;
    }
    if (sources == 0) return;
    found_.routes += sources * destinations.size();
    for (const Terminal* to : destinations) {
      found_.destinations.push_back(to->port);
      for (const size_t group : groups_at_[to->port]) {
        if (found_.in_group[group]) continue;
        found_.in_group[group] =
            std::ranges::any_of(group_switches_[group], [this](SwitchIndex at) { return is_sender(at); });
      }
    }
  }

  Crossing finish(Crossing::Basis basis) {
    found_.basis = basis;
    for (SwitchIndex at = 0; at < hosts_at_.size(); ++at) {
      if (!has_sent_[at]) continue;
      for (const Terminal* from : hosts_at_[at]) found_.sources.push_back(from->port);
    }
    sort_unique(found_.sources);
    sort_unique(found_.destinations);
    return std::move(found_);
  }

  const Mesh& mesh_;
  std::vector<Way> trunks_;
  std::vector<std::vector<Way>> ways_in_{mesh_.switches.size()};
  std::vector<std::vector<const Terminal*>> hosts_at_{mesh_.switches.size()};
  std::map<PortRef, std::vector<size_t>> groups_at_;
  std::vector<std::set<SwitchIndex>> group_switches_;

  // Walks are numbered, so that no marks need be cleared between them.
  size_t walk_ = 0, first_walk_ = 1;
  std::vector<size_t> last_walk_at_ = std::vector<size_t>(mesh_.switches.size());
  std::vector<SwitchIndex> senders_;  // to the present destination
  std::vector<bool> has_sent_ = std::vector<bool>(mesh_.switches.size());
  Crossing found_;
};

}  // namespace

std::string_view to_string(Crossing::Basis basis) {
  if (basis == Crossing::Basis::tables) return "tables";
  return basis == Crossing::Basis::shortest_paths ? "shortest_paths" : "unknown";
}

Crossing find_crossing(const Snapshot& snapshot, const std::set<PortRef>& trunks, std::span<const PortRef> left_out,
                       std::span<const std::vector<PortRef>> groups) {
  const Tables none;
  const Tables& tables = snapshot.tables ? *snapshot.tables : none;
  const Mesh mesh(snapshot.graph(), tables);
  const bool by_tables = tables_tell_all(mesh, tables);
  if (mesh.host_ports == 0 || (!by_tables && needs_private_tables(snapshot.graph()))) {
    return {.basis = Crossing::Basis::unknown, .in_group = std::vector<bool>(groups.size())};
  }
  CrossingSearch search(mesh, trunks, left_out, groups);
  return by_tables ? search.by_tables() : search.by_shortest_paths();
}

}  // namespace ibx::routing
