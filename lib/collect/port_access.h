// How a collector reaches a port of a topology: by directed route or by LID.
#pragma once

#include "mad/smp.h"
#include "model/snapshot.h"

namespace ibx {

// Every SMP that a collector sends to a known port is made here.
class PortAccess {
 public:
  enum class Way : uint8_t {
    best,     // by directed route, or else by a LID that no other port has
    route,    // only by directed route
    lid,      // to whoever answers at the port's LID now
    through,  // to whoever is at the far end of a switch's port now
  };

  // Both must outlive it.
  PortAccess(const Topology& topology, const LocalPort& local) : topology_(topology), local_(local) {}

  // The failure of a whole step, if no SMP can reach any port. `what` is its subject: "P_Key tables".
  [[nodiscard]] std::optional<Failure> obstacle(Failure::Step step, std::string_view what) const;
  // None where the topology has no routes, and for a node that is only remembered from an earlier view.
  [[nodiscard]] std::optional<Route> route_to(PortRef port) const;
  // A Get for the node that has this port. The failure has only a kind and a reason.
  [[nodiscard]] Result<Request, Failure> get(PortRef port, uint16_t attribute, uint32_t modifier = 0,
                                             Way way = Way::best) const;

 private:
  [[nodiscard]] Result<SmpAddress, Failure> address_of(PortRef port, Way way) const;
  [[nodiscard]] bool can_rely_on_lids() const { return local_.active() && !local_.has_planes; }

  const Topology& topology_;
  const LocalPort& local_;
  mutable std::optional<LidIndex> lids_;  // made on first use, since most topologies have routes
};

// Its MADs other than SMPs reach only the full members of its partition.
bool is_limited_member(const LocalPort& local);
// Why this port would drop those, by the P_Key tables that were read. None if it may answer.
std::optional<Failure> why_partitions_bar(const Graph& graph, const Partitions* partitions, PortRef port,
                                          const LocalPort& local);

// Where MADs other than SMPs go for this port.
Endpoint agent_endpoint(const Graph& graph, PortRef port, const LocalPort& local);

}  // namespace ibx
