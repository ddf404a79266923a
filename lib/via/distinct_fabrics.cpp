// Two fabrics can have the same LIDs and prefix, so only GUIDs tell whether two ports share one.
#include <algorithm>
#include <deque>

#include "collect/sa_topology.h"
#include "mad/batch.h"
#include "mad/smp.h"
#include "sa/client.h"
#include "via/connection.h"
#include "wire/sa_records.h"

namespace ibx {
namespace {

// Finds the port GUID of a fabric's subnet manager. The SA needs neither QP0 nor an M_Key, so it is asked first;
// an SMP is answered even when the manager's program is dead.
class ManagerSearch {
 public:
  explicit ManagerSearch(Engine& engine) : smps_(engine), sa_(engine), smp_delay_(engine.loop()) {
    const Lid lid = engine.port().sm_lid;
    if (!engine.port().active() || !is_unicast(lid)) return;
    pending_ = 1;
    sa_.get(SaQuery<NodeRecord>().where(NodeRecord::lid, lid), [this](const SaResult<NodeRecord>& record) {
      --pending_;
      if (record) found(record->get(NodeRecord::port_guid));
    });
    if (engine.port().has_planes || !engine.port().smi) return;  // cannot send SMPs by LID
    ++pending_;
    smp_delay_.start_after(std::chrono::milliseconds(50), [this, lid] { ask_by_smp(lid); });
  }

  [[nodiscard]] bool over() const { return manager_ || pending_ == 0; }
  [[nodiscard]] std::optional<Guid> manager() const { return manager_; }

 private:
  void ask_by_smp(Lid lid) {
    smps_.submit(smp_get(SmpAddress::by_lid(lid), NodeInfo::id), [this](const MadResult<Reply>& reply) {
      --pending_;
      if (reply) found(smp_data<NodeInfo>(*reply).get(NodeInfo::port_guid));
    });
  }

  void found(Guid manager) {
    manager_ = manager;
    smp_delay_.cancel();
  }

  Batch smps_;
  SaClient sa_;
  Timer smp_delay_;
  unsigned pending_ = 0;
  std::optional<Guid> manager_;
};

// None for a fabric without a manager, or where that does not answer.
std::vector<std::optional<Guid>> ask_for_managers(std::span<Engine* const> engines) {
  std::deque<ManagerSearch> searches;
  for (Engine* engine : engines) searches.emplace_back(*engine);
  engines.front()->loop().run_until(
      [&searches] { return std::all_of(searches.begin(), searches.end(), std::mem_fn(&ManagerSearch::over)); });
  std::vector<std::optional<Guid>> managers(searches.size());
  std::transform(searches.begin(), searches.end(), managers.begin(), std::mem_fn(&ManagerSearch::manager));
  return managers;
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
      if (!graph) graph = find_topology(*engines[first], {.ask_for_fdr10 = false}).graph;
      repeats[later] = has_port(*graph, engines[later]->port().gid.guid);
    }
  }
  return repeats;
}

}  // namespace

bool has_port(const Graph& graph, Guid port_guid) {
  return port_guid != Guid{} && std::ranges::any_of(graph.nodes(), [port_guid](const Node& node) {
           return std::ranges::any_of(node.ports, [port_guid](const Port& port) { return port.guid == port_guid; });
         });
}

std::vector<std::string> keep_distinct_fabrics(std::vector<Connection>& connections) {
  std::vector<Engine*> real;
  for (const Connection& connection : connections) {
    if (!names_simulation(connection.via)) real.push_back(connection.engine.get());
  }
  std::vector<std::string> dropped;
  if (real.size() < 2) return dropped;
  const std::vector<bool> repeats = find_repeats(real);
  std::erase_if(connections, [&](const Connection& connection) {
    const auto found = std::find(real.begin(), real.end(), connection.engine.get());
    if (found == real.end() || !repeats[static_cast<size_t>(found - real.begin())]) return false;
    dropped.push_back(connection.via);
    return true;
  });
  return dropped;
}

}  // namespace ibx
