#include "collect/port_access.h"

#include "model/analysis/memberships.h"
#include "wire/pkey.h"

namespace ibx {
namespace {

// Zero if it is unknown.
uint16_t sending_pkey(const LocalPort& local) {
  const uint16_t index = local.pkey_index(0).value_or(0);
  return index < local.pkeys.size() ? local.pkeys[index] : 0;
}

}  // namespace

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

bool is_limited_member(const LocalPort& local) {
  const uint16_t pkey = sending_pkey(local);
  return pkey != 0 && !is_full_member(pkey);
}

std::optional<Failure> why_partitions_bar(const Graph& graph, const Partitions* partitions, PortRef port,
                                          const LocalPort& local) {
  const PortRef end = graph.end_port(port);
  const PKeyTable* table = partitions != nullptr ? partitions->find(end) : nullptr;
  const uint16_t own = sending_pkey(local);
  if (table == nullptr || graph.port(end).guid == local.gid.guid) return std::nullopt;
  if (!partitions_between(table->pkeys, {&own, 1}).empty()) return std::nullopt;
  return Failure::of_counters(Failure::Kind::limited_member, end,
                              fmt::format("{} is a limited member of partition {}, and can read only its full members; "
                                          "run this on a full member, such as the subnet manager's host",
                                          to_string(local.name), partition_name(own)));
}

Endpoint agent_endpoint(const Graph& graph, PortRef port, const LocalPort& local) {
  Endpoint agent{graph.node(port.node).lid(port.port)};
  // A virtual function may not send to a bare LID.
  if (!local.smi && !local.has_planes) agent.gid = Gid{local.gid.prefix, graph.port(port).guid};
  return agent;
}

}  // namespace ibx
