#include "check/survey.h"

#include <algorithm>

#include "mad/smp.h"

namespace ibx::check {
namespace {

// An adapter answers for the port by which the SMP came in.
std::optional<Route> route_to(const Graph& graph, PortRef port) {
  const auto peer = graph.port(port).peer;
  if (graph.node(port.node).is_switch() || port == graph.origin() || !peer) return graph.node(port.node).route;
  return graph.node(peer->node).route.then(peer->port);
}

// The questions to subnet managers, which wait for their answers while the counters are swept.
class ManagerCensus {
 public:
  void start(Engine& engine, Survey& survey) {
    const Graph& graph = survey.now.discovery.graph;
    if (graph.size() == 0) return;
    survey.sm_lid = graph.node(graph.origin().node).addressing_info(graph.origin().port).get(PortInfo::sm_lid);
    bool master_was_found = false;
    for (const PortRef port : end_ports(graph)) {
      const PortInfo& info = graph.node(port.node).addressing_info(port.port);
      master_was_found |= info.get(PortInfo::lid) == survey.sm_lid;
      if ((info.get(PortInfo::capability_mask) & port_capability::is_sm) == 0) continue;
      if (const auto route = route_to(graph, port)) ask(engine, survey, SmpAddress::directed(*route), port);
    }
    if (!master_was_found && is_unicast(survey.sm_lid) && !survey.now.discovery.failures.empty()) {
      ask(engine, survey, SmpAddress::by_lid(survey.sm_lid), std::nullopt);
    }
  }

  [[nodiscard]] bool done() const { return waiting_ == 0; }

 private:
  void ask(Engine& engine, Survey& survey, const SmpAddress& address, std::optional<PortRef> port) {
    const size_t place = survey.managers.size();
    survey.managers.push_back({port, {}});
    ++waiting_;
    engine.submit(smp_get(address, SmInfo::id), [this, &survey, place](const MadResult<Reply>& reply) {
      survey.managers[place].info = reply.map(smp_data<SmInfo>);
      --waiting_;
    });
  }

  size_t waiting_ = 0;
};

void discover_into(std::span<Survey> surveys, std::span<Engine* const> engines, const SurveyOptions& options) {
  auto found = discover_all(engines, {.ask_for_fdr10 = options.ask_for_fdr10});
  for (size_t i = 0; i < surveys.size(); ++i) surveys[i].now.discovery = std::move(found[i]);
}

void sweep_into(std::span<Survey> surveys, std::span<Engine* const> engines, const SurveyOptions& options) {
  std::vector<SweepRequest> requests;
  for (size_t i = 0; i < surveys.size(); ++i) {
    requests.push_back({engines[i], &surveys[i].now.discovery.graph, {.wanted = options.counters}});
  }
  auto sweeps = sweep_all_counters(requests);
  for (size_t i = 0; i < surveys.size(); ++i) surveys[i].now.sweep = std::move(sweeps[i]);
}

}  // namespace

std::vector<Survey> survey_all(std::span<Engine* const> engines, const SurveyOptions& options) {
  std::vector<Survey> surveys(engines.size());
  if (engines.empty()) return surveys;
  EventLoop& loop = engines.front()->loop();
  if (options.interval) {
    discover_into(surveys, engines, options);
    sweep_into(surveys, engines, options);
    for (Survey& survey : surveys) survey.earlier = std::exchange(survey.now, {});
    loop.run_for(*options.interval);
  }
  discover_into(surveys, engines, options);
  ManagerCensus census;
  for (size_t i = 0; i < surveys.size(); ++i) census.start(*engines[i], surveys[i]);
  sweep_into(surveys, engines, options);
  loop.run_until([&census] { return census.done(); });
  return surveys;
}

std::vector<PortRef> end_ports(const Graph& graph) {
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (size_t number = 0; number < (node.is_switch() ? 1 : node.ports.size()); ++number) {
      if (node.ports[number].info) ports.push_back({index, static_cast<PortNumber>(number)});
    }
  }
  return ports;
}

}  // namespace ibx::check
