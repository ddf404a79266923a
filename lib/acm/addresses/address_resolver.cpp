#include "acm/addresses/address_resolver.h"

namespace ibx::acm {
namespace {

// The multicast group is asked only if nothing was found. A name that several adapters claim stays refused.
bool should_ask_group(const GidResult& result) {
  return !result && (result.error() == Status::no_data || result.error() == Status::timed_out);
}

}  // namespace

Result<AddressResolver::Source, Status> AddressResolver::choose_source(const Address& destination) {
  if (EndpointPtr own = endpoints_.owning(destination)) return Source{own, destination};
  if (destination.is_ip()) {
    const auto route = network_.route_to(destination, {});
    EndpointPtr routed = route && route->source ? endpoints_.owning(*route->source) : nullptr;
    if (routed) return Source{routed, route->source};
  }

  const auto listed = config_.hosts.find(destination.folded());
  const bool is_listed = listed != config_.hosts.end();
  if (!is_listed && destination.is_ip()) return tl::make_unexpected(Status::bad_source);
  Source source{endpoints_.for_path(PathRecord().set(PathRecord::dgid, is_listed ? listed->second : Gid()))};
  if (!source.endpoint) return tl::make_unexpected(Status::not_connected);
  for (const Address& address : source.endpoint->addresses) {
    if (address.type == destination.type && !source.address) source.address = address;
  }
  return source;
}

std::optional<GidResult> AddressResolver::known(const LocalEndpoint& from, const Address& destination) const {
  if (const EndpointPtr own = endpoints_.owning(destination)) return own->port->state().gid;
  if (const auto listed = config_.hosts.find(destination.folded()); listed != config_.hosts.end()) {
    return listed->second;
  }
  const GroupMember* member = from.member();
  const AddressClaim* claim = member != nullptr ? member->known(destination) : nullptr;
  if (!destination.is_ip()) {
    const std::optional<GidResult> described = config_.options.node_descriptions
                                                   ? from.port->descriptions().known(destination)
                                                   : GidResult(tl::make_unexpected(Status::no_data));
    if (!described || !should_ask_group(*described)) return described;
    if (claim != nullptr) return claim->gid;
    return member != nullptr && member->can_ask() ? std::nullopt : described;
  }
  for (const InterfaceIndex interface : from.interfaces) {
    if (const auto gid = network_.gid_of({interface, destination})) return *gid;
  }
  // IPoIB has priority over the group. A claim that we asked for came after IPoIB had failed, so it can be used. One
  // that was only overheard is used only if IPoIB cannot reach the address.
  if (claim != nullptr && (claim->was_asked_for || !as_neighbour(from, destination))) return claim->gid;
  return std::nullopt;
}

void AddressResolver::look_up(const Source& from, const Address& destination, Urgency urgency, Done done,
                              const EventLoop::Action& on_query) {
  if (waiting_ >= share_of_limit(max_waiting, urgency)) return done(tl::make_unexpected(Status::no_memory));
  ++waiting_;
  const Done finish = [this, done = std::move(done)](const GidResult& result) {
    --waiting_;
    done(result);
  };
  const Done else_ask_group = [from, destination, urgency, finish, on_query](const GidResult& result) {
    GroupMember* member = from.endpoint->member();
    if (!should_ask_group(result) || member == nullptr || !member->can_ask()) return finish(result);
    member->ask(destination, from.address, urgency, finish, on_query);
  };
  look_up_without_group(*from.endpoint, destination, urgency, else_ask_group, on_query);
}

void AddressResolver::look_up_without_group(const LocalEndpoint& from, const Address& destination, Urgency urgency,
                                            const Done& done, const EventLoop::Action& on_query) {
  if (!destination.is_ip()) {
    if (!config_.options.node_descriptions) return done(tl::make_unexpected(Status::no_data));
    if (const auto described = from.port->descriptions().known(destination)) return done(*described);
    return from.port->descriptions().look_up(destination, done, on_query);
  }
  const auto neighbour = as_neighbour(from, destination);
  const Status status = neighbour ? start_probe(*neighbour, urgency, on_query) : Status::no_data;
  if (!neighbour || status != Status::success) return done(tl::make_unexpected(status));
  probes_.at(*neighbour).waiting.push_back(done);
}

// None unless the destination is on the interface's own subnet: behind a gateway, the neighbour would be the router.
std::optional<Neighbour> AddressResolver::as_neighbour(const LocalEndpoint& from, const Address& destination) const {
  if (from.interfaces.empty()) return std::nullopt;
  const auto usual = network_.route_to(destination, {});
  for (const InterfaceIndex interface : from.interfaces) {
    if (usual && usual->interface == interface && !usual->has_gateway) return Neighbour{interface, destination};
  }
  // Two ports can be on one IP subnet, and the usual route takes only one of them.
  for (const InterfaceIndex interface : from.interfaces) {
    const auto route = network_.route_to(destination, interface);
    if (route && route->interface == interface && !route->has_gateway) return Neighbour{interface, destination};
  }
  return std::nullopt;
}

Status AddressResolver::start_probe(const Neighbour& neighbour, Urgency urgency, const EventLoop::Action& on_query) {
  if (probes_.contains(neighbour)) return Status::success;
  if (probes_.size() >= share_of_limit(max_probes, urgency)) return Status::no_memory;
  if (!network_.probe(neighbour)) return Status::no_data;
  on_query();
  Probe& probe = probes_.try_emplace(neighbour, loop_).first->second;
  probe.give_up.start_after(config_.options.sa_silence_limit(),
                            [this, neighbour] { end_probe(neighbour, tl::make_unexpected(Status::timed_out)); });
  return Status::success;
}

void AddressResolver::neighbour_settled(const Neighbour& neighbour, std::optional<Gid> gid) {
  end_probe(neighbour, gid ? GidResult(*gid) : tl::make_unexpected(Status::no_data));
}

void AddressResolver::end_probe(const Neighbour& neighbour, const GidResult& result) {
  const auto probe = probes_.extract(neighbour);
  if (probe.empty()) return;
  for (const Done& done : probe.mapped().waiting) done(result);
}

}  // namespace ibx::acm
