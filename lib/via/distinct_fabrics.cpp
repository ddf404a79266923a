// Two fabrics can have the same LIDs and prefix, so only GUIDs tell whether two ports share one.
#include <algorithm>
#include <deque>

#include "fabric/discovery.h"
#include "mad/smp.h"
#include "sa/client.h"
#include "via/connection.h"
#include "wire/sa_records.h"

namespace ibx {
namespace {

// The port GUID of each fabric's subnet manager, where it has one and that answers.
std::vector<std::optional<Guid>> ask_for_managers(std::span<Engine* const> engines) {
  std::vector<std::optional<Guid>> managers(engines.size());
  std::deque<SaClient> clients;
  size_t waiting = 0;
  for (size_t i = 0; i < engines.size(); ++i) {
    const LocalPort& port = engines[i]->port();
    if (!port.active() || !is_unicast(port.sm_lid)) continue;
    std::optional<Guid>& manager = managers[i];
    ++waiting;
    if (port.smi) {  // an SMP is answered even when the SM's program is dead
      engines[i]->submit(smp_get(SmpAddress::by_lid(port.sm_lid), NodeInfo::id), [&](const MadResult<Reply>& reply) {
        --waiting;
        if (reply) manager = smp_data<NodeInfo>(*reply).get(NodeInfo::port_guid);
      });
    } else {
      const auto query = SaQuery<NodeRecord>().where(NodeRecord::lid, port.sm_lid);
      clients.emplace_back(*engines[i]).get(query, [&](const SaResult<NodeRecord>& record) {
        --waiting;
        if (record) manager = record->get(NodeRecord::port_guid);
      });
    }
  }
  engines.front()->loop().run_until([&waiting] { return waiting == 0; });
  return managers;
}

bool has_port(const Graph& graph, Guid port_guid) {
  return std::any_of(graph.nodes().begin(), graph.nodes().end(), [port_guid](const Node& node) {
    return std::any_of(node.ports.begin(), node.ports.end(),
                       [port_guid](const Port& port) { return port.guid == port_guid; });
  });
}

// For each engine, whether an earlier one leads into the same fabric.
std::vector<bool> find_repeats(std::span<Engine* const> engines) {
  const std::vector<std::optional<Guid>> managers = ask_for_managers(engines);
  std::vector<bool> repeats(engines.size());
  for (size_t first = 0; first < engines.size(); ++first) {
    std::optional<Graph> graph;  // only where a subnet manager cannot tell
    for (size_t later = first + 1; later < engines.size() && !repeats[first]; ++later) {
      if (repeats[later]) continue;
      if (managers[first] && managers[later]) {
        repeats[later] = managers[first] == managers[later];
        continue;
      }
      if (!graph) graph = discover(*engines[first], {.ask_for_fdr10 = false}).graph;
      repeats[later] = has_port(*graph, engines[later]->port().gid.guid);
    }
  }
  return repeats;
}

}  // namespace

void keep_distinct_fabrics(std::vector<Connection>& connections) {
  std::vector<Engine*> real;
  for (const Connection& connection : connections) {
    if (!names_simulation(connection.via)) real.push_back(connection.engine.get());
  }
  if (real.size() < 2) return;
  const std::vector<bool> repeats = find_repeats(real);
  std::erase_if(connections, [&](const Connection& connection) {
    const auto found = std::find(real.begin(), real.end(), connection.engine.get());
    return found != real.end() && repeats[static_cast<size_t>(found - real.begin())];
  });
}

}  // namespace ibx
