// A fabric's adapters, grouped by the hosts that their names give. Adapters of one name in different hosts are a rail.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

struct HostAdapter {
  std::string name;  // "mlx5_0"; empty if the description has only the host
  PortRef port;      // its first that has a cable
  PortRef leaf_port;
};

struct Host {
  std::string name;                   // without its domain, as Slurm knows it
  std::string full_name;              // as the adapters have it
  std::vector<HostAdapter> adapters;  // in order of name: mlx5_2 before mlx5_10

  [[nodiscard]] const HostAdapter* find(std::string_view adapter) const;
  [[nodiscard]] bool is_localhost() const { return name == "localhost"; }
  // Whether several machines share this host name, as shown by two adapters with the same name.
  [[nodiscard]] bool is_several() const;
};

// "gpu" for "gpu01". Hosts of one series are expected to be built alike.
std::string series_of(std::string host_name);

// Adapters with a factory description, and those with no cable, belong to no host.
class Hosts {
 public:
  Hosts(const Graph& graph, const NodeNameMap& names);

  // In order of name.
  [[nodiscard]] std::span<const Host> all() const { return hosts_; }
  // Null for a node that is not known to be some host's adapter.
  [[nodiscard]] const Host* of(NodeIndex node) const {
    return places_[node] == no_host ? nullptr : &hosts_[places_[node]];
  }
  [[nodiscard]] const HostAdapter* adapter_at(NodeIndex node) const;

 private:
  static constexpr uint32_t no_host = UINT32_MAX;

  std::vector<Host> hosts_;
  std::vector<uint32_t> places_;  // by node
};

}  // namespace ibx
