#include "collect/table_requests.h"

namespace ibx {

Request switch_get(const Topology& topology, NodeIndex node, uint16_t attribute, uint32_t modifier) {
  const Node& asked = topology.graph.node(node);
  const auto address = topology.has_routes() ? SmpAddress::directed(asked.route) : SmpAddress::by_lid(asked.lid(0));
  Request request = smp_get(address, attribute, modifier);
  request.target = Target::node(raw(asked.guid()));
  return request;
}

bool may_route_adaptively(const NodeInfo& info) {
  return info.get(NodeInfo::vendor_id) == AdaptiveRoutingInfo::vendor_id &&
         info.get(NodeInfo::device_id) >= AdaptiveRoutingInfo::first_device_id;
}

std::optional<bool> adaptive_routing_in(const MadResult<Reply>& reply) {
  if (reply) return smp_data<AdaptiveRoutingInfo>(*reply).get(AdaptiveRoutingInfo::enabled);
  return reply.error().unsupported() ? std::optional(false) : std::nullopt;
}

}  // namespace ibx
