#pragma once

#include "mad/engine.h"
#include "routing/path.h"

namespace ibx {

// Learns just those nodes and cables that a path crosses, by directed route, where a discovery would take too long.
// What it has read, it keeps. For one-shot commands: it runs the loop.
class PathProbe {
 public:
  struct Walk {
    routing::Path path;
    std::optional<Error> obstacle;  // why the rest of the path is unknown
  };

  explicit PathProbe(Engine& engine) : engine_(engine) {}

  // The local port.
  Result<PortRef> origin();
  // From a port that the probe has reached.
  Walk follow(PortRef source, Lid lid);
  // The far end of this port's cable, or none if its link is down. A switch there is asked about `next` at once.
  Result<std::optional<PortRef>> cross(PortRef exit, std::optional<Lid> next = {});
  // Reads these ports and both ends of their cables, side by side. Each must be a switch's or have a known peer.
  Result<> read_cables(std::span<const PortRef> ports, bool ask_for_fdr10);
  // The ports to which a switch copies a group's packets.
  Result<PortMask> multicast_ports(NodeIndex node, Lid mlid);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Tables& tables() const { return tables_; }

 private:
  struct Visit;

  // Gives the port by which each route enters its node.
  Result<std::vector<PortRef>> arrive(std::span<const Route> routes, std::optional<Lid> next = {});
  Result<PortRef> add(const Visit& visit, std::optional<Lid> next);
  Result<> cross_all(std::span<const PortRef> exits, std::optional<Lid> next);
  Result<> read_ports(std::span<const PortRef> ports);
  Result<> read_fdr10(std::span<const PortRef> ports);
  Result<> learn_more(const routing::Path& path, Lid lid);
  SwitchTables& tables_of(NodeIndex node);

  Engine& engine_;
  Graph graph_;
  Tables tables_;
};

}  // namespace ibx
