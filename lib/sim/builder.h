#pragma once

#include "model/graph.h"

namespace ibx::sim {

inline constexpr LinkRate default_rate{4, Speed::edr};
inline constexpr Guid default_first_guid{0x0002c90300000000};

// The models whose behaviour the agents imitate.
namespace device_id {
inline constexpr uint16_t connect_x6 = 0x101b, connect_x7 = 0x1021, connect_x8 = 0x1023;
inline constexpr uint16_t quantum = 0xd2f0, quantum_2 = 0xd2f2, quantum_3 = 0xd2f4, quantum_router = 0xc839;
}  // namespace device_id

// Makes a Graph by hand. GUIDs rise by 16 a node; the origin is the first adapter's port 1, else the first node.
class Builder {
 public:
  explicit Builder(Guid first_guid = default_first_guid) : next_guid_(raw(first_guid)) {}

  // Give `guid` to make a duplicate.
  NodeIndex add_switch(std::string_view name, PortNumber ports = 8, std::optional<Guid> guid = {});
  NodeIndex add_adapter(std::string_view name, PortNumber ports = 1, std::optional<Guid> guid = {});
  NodeIndex add_router(std::string_view name, PortNumber ports = 2, std::optional<Guid> guid = {});
  void connect(PortRef a, PortRef b, LinkRate rate = default_rate);
  // An adapter with one port, cabled to `to`.
  NodeIndex add_host(std::string_view name, PortRef to, LinkRate rate = default_rate);

  [[nodiscard]] Graph& graph() { return graph_; }
  [[nodiscard]] Graph take() { return std::move(graph_); }

 private:
  NodeIndex add(NodeType type, std::string_view name, PortNumber ports, std::optional<Guid> guid);

  Graph graph_;
  uint64_t next_guid_;
  bool has_adapter_ = false;
};

// Gives one end of a link its rate, and the port a PortInfo if it has none.
void set_port_rate(Graph& graph, PortRef port, LinkRate rate);

}  // namespace ibx::sim
