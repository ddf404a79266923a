#include "resolve/part_finder.h"

#include <algorithm>

#include "collect/managers_view.h"
#include "mad/smp.h"
#include "model/cables.h"
#include "node/path_probe.h"
#include "resolve/directory.h"

namespace ibx {
namespace {

// Ports are reached one after another, so for more than a sixteenth of a fabric a discovery is as quick.
bool is_small_part(size_t end_ports, size_t of_the_fabric) {
  constexpr size_t few_ports = 16, largest_share = 16;
  return end_ports <= std::max(few_ports, of_the_fabric / largest_share);
}

// Up to so many end ports, it costs little to ask them all whether one has taken a chosen port's LID or GUID.
constexpr size_t most_addresses_confirmed = 256;

bool has_glob(std::string_view list) { return list.find_first_of("*?") != std::string_view::npos; }

// A switch with planes is several chips, and the tables lead to only one of them.
bool has_planes(const Graph& graph) { return std::ranges::any_of(graph.nodes(), carries_one_plane); }

// A step fails if only a full discovery can give the right answer. The caller then discovers, so the error messages are
// never shown.
class PartFinder {
 public:
  PartFinder(Engine& engine, const Question& question, const NodeNameMap& names, const DiscoveryOptions& options)
      : engine_(engine), question_(question), names_(names), options_(options), sa_(engine, options.sa) {}

  Result<Graph> run() {
    for (const EndPort& port : IBX_TRY(look_up())) IBX_TRY(reach(port));
    for (const TypedAddress& address : question_.addresses) {
      if (const auto* lid = std::get_if<Lid>(&address)) chosen_.insert(IBX_TRY(reach(*lid)).node);
      if (const auto* route = std::get_if<Route>(&address)) chosen_.insert(IBX_TRY(reach(*route)).node);
    }
    if (question_.needs_cables) IBX_TRY(read_cables());
    return probe_.graph();
  }

 private:
  // The ports that the SA has for the names and GUIDs.
  Result<std::vector<EndPort>> look_up() {
    std::vector<TypedAddress> unknown = question_.addresses;
    std::erase_if(unknown, [](const TypedAddress& address) {
      return std::holds_alternative<Lid>(address) || std::holds_alternative<Route>(address);
    });
    if (unknown.empty() && question_.lists.empty()) return std::vector<EndPort>();
    if (!sa_answers_promptly(sa_)) return fail("no SA");
    const auto* guid = unknown.size() == 1 && question_.lists.empty() ? std::get_if<Guid>(unknown.data()) : nullptr;
    const std::vector<NodeRecord> records =
        IBX_TRY(guid != nullptr ? records_of(*guid) : sa_.fetch_table<NodeRecord>({}));
    const Directory directory(records, names_, engine_.port().gid.prefix);
    std::vector<EndPort> ports = directory.ports_of(IBX_TRY(find_for_certain(directory, unknown, question_.lists)));
    if (!is_small_part(ports.size(), records.size())) return fail("too many ports");
    return ports;
  }

  // Of the node that has this port GUID or node GUID.
  SaResult<std::vector<NodeRecord>> records_of(Guid guid) {
    auto by_port = sa_.fetch_table(SaQuery<NodeRecord>().where(NodeRecord::port_guid, guid));
    if (by_port && !by_port->empty()) {
      if (by_port->front().get(NodeRecord::type) == NodeType::switch_node) return by_port;
      guid = by_port->front().get(NodeRecord::node_guid);
    }
    return sa_.fetch_table(SaQuery<NodeRecord>().where(NodeRecord::node_guid, guid));
  }

  Result<> reach(const EndPort& expected) {
    const PortRef found = IBX_TRY(reach(expected.lid));
    const Node& node = probe_.graph().node(found.node);
    if (node.guid() != expected.node_guid || probe_.graph().port(found).guid != expected.port_guid ||
        node.description.text() != expected.description) {
      return fail("the SA is out of date");
    }
    chosen_.insert(found.node);
    listed_by_sa_.insert(found.node);
    return {};
  }

  Result<PortRef> reach(Lid lid) {
    const PathProbe::Walk walk = probe_.follow(IBX_TRY(probe_.origin()), lid);
    if (walk.path.end != routing::PathEnd::delivered) return fail("the tables do not lead there");
    return walk.path.at;
  }

  Result<PortRef> reach(const Route& route) {
    PortRef at = IBX_TRY(probe_.origin());
    for (const PortNumber number : route.ports()) {
      const PortRef exit{at.node, number};
      if (number == 0 || number > probe_.graph().node(at.node).port_count() || !leads_on(exit)) return fail("no way");
      const std::optional<PortRef> entry = IBX_TRY(probe_.cross(exit));
      if (!entry) return fail("a link is down");
      at = *entry;
    }
    return at;
  }

  [[nodiscard]] bool leads_on(PortRef port) const {
    return probe_.graph().node(port.node).is_switch() || port == probe_.graph().origin();
  }

  Result<> read_cables() {
    std::vector<PortRef> ports;
    for (const NodeIndex node : chosen_) {
      for (unsigned number = 1; number <= probe_.graph().node(node).port_count(); ++number) {
        const PortRef port{node, static_cast<PortNumber>(number)};
        if (question_.port.value_or(port.port) != port.port) continue;
        if (leads_on(port) || probe_.graph().port(port).peer) {
          ports.push_back(port);
        } else {
          IBX_TRY(check_is_outside_fabric(port));
        }
      }
    }
    return probe_.read_cables(ports, options_.ask_for_fdr10);
  }

  // An adapter passes no SMP on, so a further port of it can be reached only from that port's own switch. It can be
  // left out if it is down, or if another subnet manager has set it up and this fabric's SA does not list it.
  Result<> check_is_outside_fabric(PortRef port) {
    const Node& node = probe_.graph().node(port.node);
    const auto info = read_attribute<PortInfo>(engine_, SmpAddress::directed(node.route), port.port);
    if (!info) return fail("no answer");
    if (info->get(PortInfo::physical_state) != PhysicalState::link_up) return {};
    const LocalPort& local = engine_.port();
    const bool has_other_manager =
        info->get(PortInfo::state) == PortState::active &&
        (info->get(PortInfo::sm_lid) != local.sm_lid || info->get(PortInfo::gid_prefix) != local.gid.prefix);
    return has_other_manager && listed_by_sa_.contains(port.node) ? Result<>() : fail("a further port");
  }

  Engine& engine_;
  const Question& question_;
  const NodeNameMap& names_;
  const DiscoveryOptions& options_;
  SaClient sa_;
  PathProbe probe_{engine_};
  std::set<NodeIndex> chosen_, listed_by_sa_;
};

}  // namespace

Result<std::vector<NodeIndex>> find_for_certain(const Directory& directory, std::span<const TypedAddress> addresses,
                                                std::span<const std::string> lists) {
  if (std::ranges::any_of(lists, has_glob)) return fail("a glob may fit a node that the SA lacks");
  std::vector<std::string> gaps;
  std::vector<NodeIndex> nodes;
  if (!lists.empty()) nodes = IBX_TRY(directory.index().select(lists, &gaps));
  if (!gaps.empty() || directory.may_lack_adapters(directory.ports_of(nodes))) return fail("the SA may lack a node");
  for (const TypedAddress& address : addresses) {
    const std::vector<EndPort> found = IBX_TRY(directory.find_nodes(address));
    if (directory.may_lack_adapters(address, found)) return fail("the SA may lack an adapter");
    for (const EndPort& port : found) nodes.push_back(port.node);
  }
  return nodes;
}

std::optional<Topology> find_part(Engine& engine, const Question& question, const NodeNameMap& names,
                                  const DiscoveryOptions& options) {
  if (question.is_about_all() || !can_read_a_part(engine.port(), options)) return std::nullopt;
  const TimePoint began = engine.loop().now();
  const uint64_t sent_before = engine.tally().sent;
  Result<Graph> graph = PartFinder(engine, question, names, options).run();
  if (!graph || has_planes(*graph)) return std::nullopt;
  return Topology{.graph = *std::move(graph),
                  .asked_for_fdr10 = options.ask_for_fdr10,
                  .mads_sent = engine.tally().sent - sent_before,
                  .elapsed = engine.loop().now() - began,
                  .coverage = Coverage::part};
}

std::optional<ConfirmedView> find_in_managers_view(Engine& engine, const Question& question, const NodeNameMap& names,
                                                   const DiscoveryOptions& options) {
  if (question.is_about_all() || std::ranges::any_of(question.lists, has_glob)) return std::nullopt;
  std::optional<Topology> view = read_managers_view(engine, options);
  if (!view || has_planes(view->graph)) return std::nullopt;
  const Graph& graph = view->graph;
  const auto nodes = find_for_certain(Directory(graph, names), question.addresses, question.lists);
  const size_t end_ports = graph.end_ports().size();
  // Ports are confirmed in parallel, so this beats a discovery for up to half the fabric, and not only for a sixteenth.
  if (!nodes || nodes->size() > end_ports / 2) return std::nullopt;
  NodeChoice choice;
  for (const NodeIndex node : *nodes) choice.add(graph.node(node).guid());
  if (!confirm_ports(engine, *view, choice.ports_and_peers(graph))) return std::nullopt;
  if (end_ports <= most_addresses_confirmed && !confirm_addresses(engine, *view)) return std::nullopt;
  return ConfirmedView{{.topology = *std::move(view)}, std::move(choice)};
}

}  // namespace ibx
