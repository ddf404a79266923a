// A fabric's adapters, by the hosts that their names give.
#pragma once

#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx::check {

struct HostAdapter {
  std::string name;  // "mlx5_0"
  PortRef port;      // its first that leads to a switch
  PortRef leaf_port;
};

struct Host {
  std::string name;
  std::vector<HostAdapter> adapters;  // in order of name

  [[nodiscard]] const HostAdapter* find(std::string_view adapter) const;
  // It has not been given a name of its own, so that only their differing names hold its adapters together.
  [[nodiscard]] bool is_localhost() const { return name == "localhost"; }
};

struct Hosts {
  Hosts(const Graph& graph, const NodeNameMap& names);
  Hosts(const Hosts&) = delete;
  Hosts& operator=(const Hosts&) = delete;

  // A name that has two adapters of one name is that of several hosts, and is left out.
  std::vector<Host> all;
  std::vector<const Host*> host_of;  // by node; null where it is not known
  std::vector<size_t> unclaimed_at;  // by switch: its adapters that could be any host's
};

}  // namespace ibx::check
