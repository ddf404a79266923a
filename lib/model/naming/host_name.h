#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/node_name_map.h"
#include "model/graph.h"

// What a node's description says about it.
namespace ibx {

// "n1.cluster.example HCA-1" is the adapter HCA-1 of the host n1.
struct AdapterName {
  std::string host;       // without its domain
  std::string full_host;  // as it was written
  std::string adapter;    // empty where the name has none, as in "Intel Infiniband HCA n1"
};

// "mlx5_0", "HCA-1" or "ibp12s0", as the kernel and rdma-ndd call adapters.
bool is_adapter_device_name(std::string_view word);
// "MT4123 ConnectX6 Mellanox Technologies"
bool is_factory_description(std::string_view description);

// None for what an adapter calls itself until its host names it: a factory description, or "localhost".
std::optional<AdapterName> parse_adapter_name(std::string_view name);
// By the map's name if there is one. None for a node that is no host's adapter.
std::optional<AdapterName> adapter_name_of(const Node& node, const NodeNameMap& names);

// "leaf1" for "MF0;leaf1:MQM8700/U1", "core/L02" for "MF0;core:MCS8500/L02/U1". Other names stay as they are.
std::string short_switch_name(std::string_view name);
// "sw-a" where a switch puts its model first: "SUN DCS 36P QDR sw-a 192.0.2.1", "Voltaire 4036 # sw-a". Else empty.
std::string_view name_after_model(std::string_view description);
// As short_switch_name() for a switch. An adapter loses its host's domain and its maker: "n1 HCA-1", "n1".
std::string short_name(std::string_view name, NodeType type);

}  // namespace ibx
