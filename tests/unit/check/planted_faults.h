// Fabrics of several shapes, and the faults that can be planted in them.
#pragma once

#include <random>

#include "check/check_bench.h"
#include "model/cables.h"
#include "model/hosts.h"
#include "model/tiers.h"
#include "sim/xdr.h"

namespace ibx::check::planted {

inline size_t pick(std::mt19937& random, std::initializer_list<size_t> choices) {
  return std::data(choices)[random() % choices.size()];
}

// Each cable takes the next free port of both its nodes.
class Cabler {
 public:
  NodeIndex add_switch(const std::string& name) { return builder_.add_switch(name, 28); }
  void add_host(const std::string& name, NodeIndex leaf) { builder_.add_host(name, next_port(leaf)); }
  void connect(NodeIndex a, NodeIndex b) { builder_.connect(next_port(a), next_port(b)); }
  Graph take() { return builder_.take(); }

 private:
  PortRef next_port(NodeIndex node) { return {node, ++used_[node]}; }

  sim::Builder builder_;
  std::map<NodeIndex, PortNumber> used_;
};

// Two tiers, with a leaf for each rail of each unit, and one for the head node.
inline Graph pod(std::mt19937& random, size_t rails) {
  const size_t units = pick(random, {2, 3}), hosts = pick(random, {4, 5}), trunk = pick(random, {1, 2});
  Cabler cabler;
  std::vector<NodeIndex> spines(pick(random, {3, 4}));
  for (size_t i = 0; i < spines.size(); ++i) spines[i] = cabler.add_switch(fmt::format("MF0;spine{}:MQM8700/U1", i));
  const auto add_leaf = [&](const std::string& name, const std::vector<std::string>& adapters) {
    const NodeIndex leaf = cabler.add_switch(name);
    for (const std::string& adapter : adapters) cabler.add_host(adapter, leaf);
    for (const NodeIndex spine : spines) {
      for (size_t cable = 0; cable < trunk; ++cable) cabler.connect(leaf, spine);
    }
  };
  add_leaf("head-leaf", {"head mlx5_0", "store1 mlx5_0"});
  for (size_t unit = 0; unit < units; ++unit) {
    for (size_t rail = 0; rail < rails; ++rail) {
      std::vector<std::string> adapters(hosts);
      for (size_t i = 0; i < hosts; ++i) adapters[i] = fmt::format("gpu{:03}.site mlx5_{}", unit * hosts + i, rail);
      add_leaf(fmt::format("su{}-leaf{}", unit, rail), adapters);
    }
  }
  return cabler.take();
}

inline Graph torus(std::mt19937& random) {
  const size_t side = pick(random, {3, 4});
  Cabler cabler;
  std::vector<NodeIndex> switches;
  for (size_t at = 0; at < side * side; ++at) {
    switches.push_back(cabler.add_switch(fmt::format("sw{}", at)));
    for (size_t host = 0; host < 2; ++host)
      cabler.add_host(fmt::format("n{:02} HCA-1", 2 * at + host), switches.back());
  }
  for (size_t at = 0; at < side * side; ++at) {
    cabler.connect(switches[at], switches[at / side * side + (at + 1) % side]);
    cabler.connect(switches[at], switches[(at + side) % (side * side)]);
  }
  return cabler.take();
}

struct Shape {
  const char* name;
  Graph (*make)(std::mt19937&);
};
inline const Shape four_planes{"four_planes", [](std::mt19937&) { return sim::xdr_graph(); }};
inline const auto shapes = std::to_array<Shape>({
    {"rails",
     [](std::mt19937& random) {
       return pod(random, pick(random, {2, 4}));
     }},
    {"one_rail", [](std::mt19937& random) { return pod(random, 1); }},
    {"three_tiers", [](std::mt19937&) { return sim::fat_tree(4); }},
    {"torus", torus},
    four_planes,
});

// A host, one of its cables, that leaf's uplinks, and a switch above it.
struct Victim {
  std::string host;
  std::vector<PortRef> adapters;  // their ports
  PortRef host_port;              // at the leaf
  std::vector<PortRef> uplinks;
  PortRef uplink;
  NodeIndex spine;
};

// Does to the simulated fabric what hardware would show.
struct Site : CheckBench {
  explicit Site(Graph graph) : CheckBench(std::move(graph)) { fabric.install(MadClass::sa, nullptr); }

  [[nodiscard]] PortRef far(PortRef port) const { return whole.port(port).peer.value(); }
  [[nodiscard]] std::vector<PortRef> cabled_ports(NodeIndex node) const {
    std::vector<PortRef> ports;
    for (const Port& port : whole.node(node).ports) {
      if (port.peer && !cables.is_internal(*port.peer)) ports.push_back(far(*port.peer));
    }
    return ports;
  }
  // On all planes.
  template <typename Act>
  void at_socket(PortRef port, Act act) {
    for (const PortRef plane : cables.socket_of(port)) act(plane);
  }
  void pull(std::span<const PortRef> ports) {
    for (const PortRef port : ports) {
      at_socket(port, [this](PortRef plane) {
        if (fabric.graph().port(plane).peer) fabric.unlink(plane);
      });
    }
  }
  void add(PortRef port, Counter counter, uint64_t count) {
    at_socket(port, [&](PortRef plane) { counters().set(plane, counter, totals[{plane, counter}] += count); });
  }
  void hang(NodeIndex node) {
    for (const NodeIndex chip : cables.chips_of(node)) fabric.silence(chip);
  }

  // Its leaves and the switch above do not lead to the port from which the fabric is seen, nor to `other`.
  std::optional<Victim> choose_victim(std::mt19937& random, const Victim* other = nullptr) {
    std::set<NodeIndex> taken{cables.first_chip(far(whole.origin()).node)};
    if (other != nullptr) {
      taken.insert(other->spine);
      for (const PortRef adapter : other->adapters) taken.insert(cables.first_chip(far(adapter).node));
    }
    std::vector<Victim> all;
    for (const Host& host : hosts.all()) {
      Victim victim{host.name};
      for (const HostAdapter& adapter : host.adapters) victim.adapters.push_back(adapter.port);
      const auto is_taken = [&](PortRef port) { return taken.contains(cables.first_chip(far(port).node)); };
      if (std::ranges::any_of(victim.adapters, is_taken)) continue;
      victim.host_port = far(victim.adapters[random() % victim.adapters.size()]);
      victim.uplinks = cabled_ports(victim.host_port.node);
      std::erase_if(victim.uplinks, [this](PortRef port) { return !whole.node(far(port).node).is_switch(); });
      victim.uplink = victim.uplinks[random() % victim.uplinks.size()];
      victim.spine = cables.first_chip(far(victim.uplink).node);
      if (!is_taken(victim.uplink)) all.push_back(std::move(victim));
    }
    return all.empty() ? std::nullopt : std::optional(all[random() % all.size()]);
  }

  // Months of reboots. Every other leaf has restarted since the first of them.
  void add_old_reboots(std::mt19937& random) {
    for (const Host& host : hosts.all()) {
      const uint64_t recent = 10 + random() % 27, earlier = 15 + random() % 35;
      for (const HostAdapter& adapter : host.adapters) {
        const uint64_t falls = recent + earlier * (adapter.leaf_port.node % 2) + random() % 3;
        add(adapter.leaf_port, Counter::link_downed, falls);
        add(adapter.leaf_port, Counter::xmit_discards, 20 * falls);
      }
    }
  }

  const Graph whole = fabric.graph();
  const Cables cables{whole};
  const Hosts hosts{whole, criteria.names};
  std::map<std::pair<PortRef, Counter>, uint64_t> totals;
};

struct Fault {
  const char* name;
  void (*plant)(Site&, const Victim&);
  bool hurts_host = false;   // so the views of that host's job must show it
  bool needs_past = false;   // only a comparison with an earlier snapshot can tell
  bool is_harmless = false;  // no error or warning is right
};

// clang-format off
inline const auto faults = std::to_array<Fault>({
  {"host cable pulled", [](Site& site, const Victim& v) { site.pull({&v.host_port, 1}); }, true},
  {"host off", [](Site& site, const Victim& v) { site.pull(v.adapters); }, true},
  {"host hung", [](Site& site, const Victim& v) { for (const PortRef port : v.adapters) site.hang(port.node); }, true},
  {"trunk pulled", [](Site& site, const Victim& v) { site.pull({&v.uplink, 1}); }},
  {"one uplink left", [](Site& site, const Victim& v) {
     for (const PortRef port : v.uplinks) {
       if (port != v.uplink) site.pull({&port, 1});
     }
   }},
  {"leaf dead", [](Site& site, const Victim& v) { site.pull(site.cabled_ports(v.host_port.node)); }, true},
  {"leaf hung", [](Site& site, const Victim& v) { site.hang(v.host_port.node); }, true},
  {"spine dead", [](Site& site, const Victim& v) { site.pull(site.cabled_ports(v.spine)); }},
  {"errors at the switch", [](Site& site, const Victim& v) { site.add(v.host_port, Counter::symbol_errors, 5000); }, true},
  {"errors at the adapter", [](Site& site, const Victim& v) { site.add(site.far(v.host_port), Counter::symbol_errors, 5000); }, true},
  {"errors on a trunk", [](Site& site, const Victim& v) { site.add(v.uplink, Counter::rcv_errors, 700); }},
  {"one rail flaps", [](Site& site, const Victim& v) {
     site.add(v.host_port, Counter::link_downed, 35);
     site.add(site.far(v.host_port), Counter::link_downed, 8);
   }, true},
  {"all rails flap", [](Site& site, const Victim& v) {
     for (const PortRef port : v.adapters) {
       for (const PortRef end : {port, site.far(port)}) site.add(end, Counter::link_downed, 60);
     }
   }, true},
  {"trunk flaps", [](Site& site, const Victim& v) {
     for (const PortRef end : {v.uplink, site.far(v.uplink)}) site.add(end, Counter::link_downed, 10);
   }},
  {"host stalls", [](Site& site, const Victim& v) { site.add(v.host_port, Counter::xmit_discards, 48'000); }, true, true},
  {"host rebooted", [](Site& site, const Victim& v) {
     for (const PortRef port : v.adapters) {
       site.add(site.far(port), Counter::link_downed, 2);
       site.add(site.far(port), Counter::xmit_discards, 40);
     }
   }, true, false, true},
});
// clang-format on

template <size_t Plane>
void cut_host_plane(Site& site, const Victim& victim) {
  site.fabric.unlink(site.cables.socket_of(victim.host_port).at(Plane));
}

template <size_t Plane>
void cut_trunk_plane(Site& site, const Victim& victim) {
  site.fabric.unlink(site.cables.socket_of(victim.uplink).at(Plane));
}

// The first plane is the one by which a cable is named.
inline const auto faults_of_planes = std::to_array<Fault>({
    {"first plane of a host down", cut_host_plane<0>, true},
    {"third plane of a host down", cut_host_plane<2>, true},
    {"first plane of a trunk down", cut_trunk_plane<0>},
    {"last plane of a trunk down", cut_trunk_plane<3>},
    {"errors on one plane",
     [](Site& site, const Victim& v) {
       site.counters().set(site.cables.socket_of(v.host_port).back(), Counter::symbol_errors, 5000);
     },
     true},
});

}  // namespace ibx::check::planted
