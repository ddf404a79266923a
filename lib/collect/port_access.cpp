#include "collect/port_access.h"

namespace ibx {

std::optional<Failure> PortAccess::obstacle(Failure::Step step, std::string_view what) const {
  if (local_.smi && (topology_.facts().has_routes || can_rely_on_lids())) return std::nullopt;
  return Failure{.kind = Failure::Kind::not_run,
                 .reason = fmt::format("{} cannot be read, because {} {}", what, to_string(local_.name),
                                       local_.smi ? "needs directed routes, which this topology lacks" : "has no QP0"),
                 .step = step};
}

std::optional<Route> PortAccess::route_to(PortRef port) const {
  const Graph& graph = topology_.graph;
  const auto was_reached = [&graph](NodeIndex node) {
    return graph.node(node).route.hops() != 0 || node == graph.origin().node;
  };
  if (!topology_.facts().has_routes || !was_reached(port.node)) return std::nullopt;
  // The route to an adapter's port is that of the node in front of it, and one more hop.
  const std::optional<PortRef> peer = graph.port(port).peer;
  if (!graph.node(port.node).is_switch() && peer && port != graph.origin() && !was_reached(peer->node)) {
    return std::nullopt;
  }
  return graph.route_to(port);
}

Result<SmpAddress, Failure> PortAccess::address_of(PortRef port, Way way) const {
  std::optional<Route> route = way == Way::lid ? std::nullopt : route_to(port);
  if (route && way == Way::through) route = route->then(port.port);
  if (route) return SmpAddress::directed(*route);
  const Lid lid = topology_.graph.node(port.node).lid(port.port);
  const bool may_use_lid = way == Way::lid ? !local_.has_planes : way == Way::best && can_rely_on_lids();
  if (!may_use_lid || !is_unicast(lid)) {
    return tl::unexpected(
        Failure{.kind = Failure::Kind::no_lid, .reason = "neither a directed route nor a LID leads there"});
  }
  if (way == Way::best) {
    if (!lids_) lids_.emplace(topology_.graph);
    if (lids_->is_shared(lid)) {
      return tl::unexpected(Failure{.kind = Failure::Kind::duplicate_lid, .reason = "another port has the same LID"});
    }
  }
  return SmpAddress::by_lid(lid);
}

Result<Request, Failure> PortAccess::get(PortRef port, uint16_t attribute, uint32_t modifier, Way way) const {
  const auto address = address_of(port, way);
  if (!address) return tl::unexpected(address.error());
  Request request = smp_get(*address, attribute, modifier);
  if (way == Way::best || way == Way::route) request.target = Target::node(raw(topology_.graph.node(port.node).guid()));
  return request;
}

Endpoint agent_endpoint(const Graph& graph, PortRef port, const LocalPort& local) {
  Endpoint agent{graph.node(port.node).lid(port.port)};
  // A virtual function may not send to a bare LID.
  if (!local.smi && !local.has_planes) agent.gid = Gid{local.gid.prefix, graph.port(port).guid};
  return agent;
}

}  // namespace ibx
