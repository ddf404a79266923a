#include "resolve/resolver.h"

#include "base/text.h"
#include "resolve/part_finder.h"
#include "resolve/silent_namesakes.h"
#include "via/choice.h"

namespace ibx {
namespace {

Destination at_lid(Lid lid, uint8_t sl = 0, std::optional<PortNumber> port = std::nullopt) {
  return {SmpAddress::by_lid(lid), {.lid = lid, .sl = sl}, port};
}

Destination at_end_of(const PathRecord& path, std::optional<PortNumber> port = std::nullopt) {
  return at_lid(path.get(PathRecord::dlid), path.get(PathRecord::sl), port);
}

uint64_t subnet_prefix_of(const LocalPort& port) {
  return port.gid.prefix != 0 ? port.gid.prefix : default_subnet_prefix;
}

Failed route_will_not_do() { return fail("only SMPs follow a directed route; give a LID, GUID, GID or name"); }

Reach reach_from(const LocalPort& port, Reach wanted) {
  return wanted == Reach::smp && port.has_planes ? Reach::directed : wanted;
}

bool is_own_address(const TypedAddress& address, const LocalPort& port) {
  if (const auto* lid = std::get_if<Lid>(&address)) return *lid == port.lid;
  if (const auto* guid = std::get_if<Guid>(&address)) return *guid == port.gid.guid || *guid == port.node_guid;
  const auto* gid = std::get_if<Gid>(&address);
  return gid != nullptr && *gid == port.gid;
}

Destination first_of(std::vector<Destination> found) { return std::move(found.front()); }

// For an adapter with planes, the route to the first plane that was reached.
Route route_to_end_port(const Graph& graph, PortRef end) {
  for (const PortNumber plane : graph.node(end.node).planes(end.port)) {
    if (const std::optional<Route> route = graph.route_to({end.node, plane})) return *route;
  }
  return graph.node(end.node).route;
}

}  // namespace

Result<SmpAddress> smp_address_of(Engine& engine, Lid lid) {
  if (lid == engine.port().lid && engine.port().has_planes) return SmpAddress::directed({});
  return IBX_TRY(Resolver(engine, Reach::smp).resolve(TypedAddress(lid))).smp;
}

std::string stock_text(const SmpAddress& address) {
  const bool has_lid = address.lid != Lid{};
  std::string lid = has_lid ? fmt::format("Lid {}", raw(address.lid)) : "";
  if (!address.route || (has_lid && address.route->hops() == 0)) return lid;
  return fmt::format("{}{}DR path slid {}; dlid {}; {}", lid, has_lid ? " " : "",
                     raw(has_lid ? address.own_lid : permissive_lid), raw(permissive_lid), to_string(*address.route));
}

Resolver::Resolver(Engine& engine, Reach reach, const ResolverOptions& options)
    : engine_(engine),
      reach_(reach_from(engine.port(), reach)),
      sa_(engine, options.sa),
      names_(options.names != nullptr ? *options.names : no_names_),
      for_change_(options.for_change),
      topology_(options.topology) {}

Result<Destination> Resolver::resolve(std::string_view text, AddressForm form) {
  return resolve(IBX_TRY(parse_address(text, form)));
}

Result<Destination> Resolver::resolve(const TypedAddress& address) {
  if (!engine_.port().link_up()) return find_without_link(address);
  return std::visit([this](const auto& typed) { return this->find(typed); }, address);
}

Resolver::Destinations Resolver::resolve_all(const TypedAddress& address) {
  if (std::holds_alternative<NodeName>(address) && !for_change_ && engine_.port().link_up()) {
    return search_anywhere({address, true});
  }
  return std::vector{IBX_TRY(resolve(address))};
}

// Only the local adapter can answer.
Result<Destination> Resolver::find_without_link(const TypedAddress& address) {
  if (is_own_address(address, engine_.port())) return local_port();
  if (const auto* route = std::get_if<Route>(&address); route != nullptr && route->hops() == 0) return find(*route);
  if (std::holds_alternative<NodeName>(address) && search_fabric({address})) return local_port();
  return Failed(check_usable(engine_.port()).error());
}

Result<Destination> Resolver::local_port() const {
  const LocalPort& port = engine_.port();
  Destination destination = at_lid(port.lid, port.sm_sl, port.name.number);
  if (reach_ != Reach::lid) {
    destination.smp = SmpAddress::directed({});
  } else if (!is_unicast(port.lid)) {
    IBX_TRY(check_usable(port));
    return fail("{} has no LID, because no SM has set it up; start a subnet manager such as opensm",
                to_string(port.name));
  }
  return destination;
}

Result<Destination> Resolver::find(Lid lid) {
  if (reach_ != Reach::directed) return at_lid(lid);
  return search_for_route({lid}).map(first_of);
}

Result<Destination> Resolver::find(Guid guid) {
  if (reach_ == Reach::directed) return search_for_route({guid}).map(first_of);
  return find(Gid{subnet_prefix_of(engine_.port()), guid});
}

Result<Destination> Resolver::find(const Gid& gid) {
  if (reach_ == Reach::directed) return search_for_route({gid}).map(first_of);
  const auto path = path_to(gid);
  if (path) return at_end_of(*path);
  if (path.error().sa_absent()) return search_without_sa({gid}, path.error()).map(first_of);
  const bool unknown = path.error().no_records() || path.error().status == sa_status::invalid_gid;
  if (!unknown) return Failed(path.error());
  return search_node_records({gid}).map(first_of);  // it may be a node's GUID
}

Result<Destination> Resolver::find(const NodeName& name) { return search_anywhere({name}).map(first_of); }

Result<Destination> Resolver::find(const Route& route) const {
  if (reach_ == Reach::lid) return route_will_not_do();
  return Destination{SmpAddress::directed(route)};
}

Result<Destination> Resolver::find(const CombinedRoute& combined) {
  if (reach_ == Reach::lid) return route_will_not_do();
  const LocalPort& port = engine_.port();
  if (port.has_planes) {
    std::optional<Route> whole = IBX_TRY(find(combined.start)).smp.route;
    for (const PortNumber hop : combined.route.ports()) whole = whole ? whole->then(hop) : std::nullopt;
    if (!whole) return fail("the route through LID {} has too many hops", raw(combined.start));
    return find(*whole);
  }
  if (!is_unicast(port.lid)) {
    return fail("a combined route starts from a LID, and no SM has given {} one", to_string(port.name));
  }
  return Destination{SmpAddress::combined(port.lid, combined.start, combined.route)};
}

SaResult<PathRecord> Resolver::path_to(const Gid& gid) {
  const LocalPort& port = engine_.port();
  return sa_.fetch(SaQuery<PathRecord>()
                       .where(PathRecord::sgid, {subnet_prefix_of(port), port.gid.guid})
                       .where(PathRecord::dgid, gid)
                       .where(PathRecord::path_count, 1));
}

Result<std::vector<EndPort>> Resolver::search_in(const Directory& directory, const Search& search) {
  if (search.takes_host) return IBX_TRY(directory.find_nodes(search.address));
  const EndPort found = IBX_TRY(directory.find(search.address));
  if (const auto* name = std::get_if<NodeName>(&search.address); name != nullptr && for_change_) {
    IBX_TRY(check_no_silent_namesake(engine_, name->text, found, names_, sa_.settings(), topology_));
  }
  return std::vector{found};
}

Resolver::Destinations Resolver::search_anywhere(const Search& search) {
  return reach_ == Reach::directed ? search_for_route(search) : search_node_records(search);
}

Resolver::Destinations Resolver::search_node_records(const Search& search) {
  const auto records = sa_.fetch_table<NodeRecord>({});
  if (!records) return search_without_sa(search, records.error());
  const uint64_t prefix = subnet_prefix_of(engine_.port());
  const Directory directory(*records, names_, prefix);
  const auto found = search_in(directory, search);
  if (!found) return fail("{} (asked the SA through {})", found.error().message, to_string(engine_.port().name));
  std::vector<Destination> destinations;
  for (const EndPort& port : *found) {
    Destination destination = at_lid(port.lid, 0, port.number);
    if (reach_ != Reach::smp) {
      // Only the path gives the service level. Without one the LID is still worth a try.
      if (const auto path = path_to({prefix, port.port_guid})) destination = at_end_of(*path, port.number);
    }
    destination.name = directory.name_of(port);
    destinations.push_back(std::move(destination));
  }
  return destinations;
}

Resolver::Destinations Resolver::search_without_sa(const Search& search, const SaFailure& why) {
  const bool lids_unusable = reach_ == Reach::lid && !engine_.port().active();
  // If the user named an SM, only its answer is wanted, so there is no fallback to discovery.
  if (!why.sa_absent() || sa_.settings().sm_lid || lids_unusable) return Failed(why);
  auto found = search_fabric(search);
  if (!found) return fail("{}; and by discovery, {}", why.message, found.error().message);
  return found;
}

// Before a change, only a discovery can show that the address means no other node.
Resolver::Destinations Resolver::search_for_route(const Search& search) {
  if (for_change_ || topology_ != nullptr) return search_fabric(search);
  const auto part = find_part(engine_, {.addresses = {search.address}, .needs_cables = false}, names_,
                              {.ask_for_fdr10 = false, .sa = sa_.settings()});
  return part ? search_topology(*part, search) : search_fabric(search);
}

Resolver::Destinations Resolver::search_fabric(const Search& search) {
  if (topology_ != nullptr) return search_topology(*topology_, search);
  return search_topology(discover(engine_, {.ask_for_fdr10 = false}), search);
}

Resolver::Destinations Resolver::search_topology(const Topology& topology, const Search& search) {
  const Directory directory(topology.graph, names_);
  const auto found = search_in(directory, search);
  if (!found) {
    const size_t gaps = topology.failures.size();
    return fail("{} (searched {} from {}{})", found.error().message, count_of(topology.graph.size(), "node"),
                to_string(engine_.port().name), gaps == 0 ? "" : ", with " + count_of(gaps, "failure"));
  }
  std::vector<Destination> destinations;
  for (const EndPort& port : *found) {
    if (reach_ == Reach::lid && !is_unicast(port.lid)) return fail("port {} has no LID", to_string(port.port_guid));
    Destination& destination = destinations.emplace_back(at_lid(port.lid, 0, port.number));
    if (reach_ != Reach::lid) destination.smp = SmpAddress::directed(route_to_end_port(topology.graph, port.ref()));
    destination.name = directory.name_of(port);
  }
  return destinations;
}

}  // namespace ibx
