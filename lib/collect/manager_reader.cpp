#include "collect/manager_reader.h"

#include <algorithm>

#include "collect/port_access.h"
#include "mad/batch.h"
#include "wire/sa_records.h"

namespace ibx {
namespace {

// The ports that say that they have a manager, with nothing known of its state.
Managers announced_managers(const Graph& graph) {
  Managers managers;
  for (const PortRef end : graph.end_ports()) {
    if (graph.node(end.node).announces_sm(end.port)) managers.all.push_back({end});
  }
  if (graph.size() != 0) {
    managers.sm_lid = graph.node(graph.origin().node).addressing_info(graph.origin().port).get(PortInfo::sm_lid);
  }
  return managers;
}

Managers managers_from(const SaResult<std::vector<SmInfoRecord>>& records, const Graph& graph) {
  Managers managers = announced_managers(graph);
  for (Manager& manager : managers.all) {
    manager.why_unknown = records ? "the SA has no SMInfoRecord of it" : records.error().message;
  }
  const LidIndex lids(graph);
  for (const SmInfoRecord& record : records.value_or(std::vector<SmInfoRecord>())) {
    const Manager told{lids.find(record.get(SmInfoRecord::lid)), record.part(SmInfoRecord::info).set(SmInfo::key, 0)};
    const auto listed = std::ranges::find(managers.all, told.port, &Manager::port);
    if (told.port && listed != managers.all.end()) {
      *listed = told;
    } else {
      managers.all.push_back(told);
    }
  }
  return managers;
}

// The SA runs in the master, so an answer without a master is as suspect as no answer.
class SaManagerReader final : public Task {
 public:
  SaManagerReader(Engine& engine, const Graph& graph, const SaSettings& settings, std::function<void(Managers)> done)
      : graph_(graph), done_(std::move(done)), pause_(engine.loop()), sa_(engine, settings) {
    ask();
  }

 private:
  static constexpr unsigned most_tries = 3;

  void ask() {
    sa_.get_table(SaQuery<SmInfoRecord>(), [this](const SaResult<std::vector<SmInfoRecord>>& records) {
      Managers managers = managers_from(records, graph_);
      // With an empty graph, the SA has already failed to give the topology.
      if (std::ranges::none_of(managers.all, &Manager::is_master) && graph_.size() != 0 && ++tries_ < most_tries) {
        return pause_.start_after(sa_.engine().options().timeout / 2, [this] { ask(); });
      }
      std::exchange(done_, nullptr)(std::move(managers));
    });
  }

  const Graph& graph_;
  std::function<void(Managers)> done_;
  unsigned tries_ = 0;
  Timer pause_;
  SaClient sa_;
};

class ManagerReader final : public Task {
 public:
  ManagerReader(Engine& engine, const Topology& topology, std::function<void(Managers)> done);

 private:
  void ask_all();
  void add_port_at_sm_lid();
  void ask(size_t index);
  void submit(const Request& request, bool by_lid, size_t index);
  void judge();

  const Topology& topology_;
  const Graph& graph_ = topology_.graph;
  PortAccess access_;
  std::function<void(Managers)> done_;
  Managers managers_ = announced_managers(graph_);
  size_t announced_ = managers_.all.size();  // so many of the managers said so during discovery
  bool is_second_try_ = false;
  Timer pause_;
  Batch batch_;
};

ManagerReader::ManagerReader(Engine& engine, const Topology& topology, std::function<void(Managers)> done)
    : topology_(topology),
      access_(topology, engine.port()),
      done_(std::move(done)),
      pause_(engine.loop()),
      batch_(engine) {
  ask_all();
}

void ManagerReader::ask_all() {
  add_port_at_sm_lid();
  batch_.run(
      managers_.all.size(), [this](size_t index) { ask(index); }, [this] { judge(); });
}

// Adds the port at the SM's LID, since discovery may have missed the master, or read its port before it started.
void ManagerReader::add_port_at_sm_lid() {
  managers_.all.resize(announced_);
  if (!is_unicast(managers_.sm_lid)) return;
  const std::optional<PortRef> port = LidIndex(graph_).find(managers_.sm_lid);
  const bool is_listed = port && std::ranges::count(managers_.all, port, &Manager::port) != 0;
  if (port ? is_second_try_ && !is_listed : !topology_.failures.empty()) managers_.all.push_back({port});
}

void ManagerReader::ask(size_t index) {
  const std::optional<PortRef> port = managers_.all[index].port;
  managers_.all[index] = {port, std::nullopt, describe(MadFailure())};
  if (!port) return submit(smp_get(SmpAddress::by_lid(managers_.sm_lid), SmInfo::id), true, index);
  const auto by_route = access_.get(*port, SmInfo::id, 0, PortAccess::Way::route);
  if (by_route) submit(*by_route, false, index);
  // A link on the route may have gone since.
  if (by_route && !is_second_try_) return;
  if (const auto by_lid = access_.get(*port, SmInfo::id, 0, PortAccess::Way::lid)) submit(*by_lid, true, index);
}

void ManagerReader::submit(const Request& request, bool by_lid, size_t index) {
  batch_.submit(request, [this, index, by_lid](const MadResult<Reply>& reply) {
    Manager& manager = managers_.all[index];
    MadResult<SmInfo> info = reply.map(smp_data<SmInfo>);
    // The LID may be another manager's by now.
    const bool is_another =
        by_lid && info && manager.port && info->get(SmInfo::guid) != graph_.port(*manager.port).guid;
    if (manager.info || is_another) return;
    if (info) {
      manager = {manager.port, info->set(SmInfo::key, 0)};
    } else {
      manager.why_unknown = describe(info.error());
    }
  });
}

void ManagerReader::judge() {
  Engine& engine = batch_.engine();
  const bool is_in_order = std::ranges::count_if(managers_.all, &Manager::is_master) == 1 &&
                           std::ranges::all_of(managers_.all, [](const Manager& one) { return one.info.has_value(); });
  if (!is_in_order && graph_.size() != 0 && !std::exchange(is_second_try_, true)) {
    return pause_.start_after(engine.options().timeout / 2, [this, &engine] {
      if (engine.transport().refresh() && is_unicast(engine.port().sm_lid)) managers_.sm_lid = engine.port().sm_lid;
      ask_all();
    });
  }
  // The port at the SM's LID never announced a manager and gave no SMInfo, so it is not listed.
  if (managers_.all.size() > announced_ && managers_.all.back().port && !managers_.all.back().info) {
    managers_.all.pop_back();
  }
  std::exchange(done_, nullptr)(std::move(managers_));
}

}  // namespace

std::unique_ptr<Task> start_reading_managers(Engine& engine, const Topology& topology,
                                             std::function<void(Managers)> done, const SaSettings& sa) {
  if (topology.source == Source::subnet_administrator) {
    return std::make_unique<SaManagerReader>(engine, topology.graph, sa, std::move(done));
  }
  return std::make_unique<ManagerReader>(engine, topology, std::move(done));
}

}  // namespace ibx
