#include "check/diagnosis.h"
#include "check/scope.h"
#include "formats/fabric_file.h"
#include "formats/plan/fit.h"
#include "sim/demo.h"

namespace {

// The demonstration fabric, with one port that leads to silence.
ibx::Snapshot make_snapshot() {
  ibx::Snapshot snapshot;
  snapshot.topology.graph = ibx::sim::demo_graph();
  ibx::Graph& graph = snapshot.topology.graph;
  graph.disconnect({0, 2});
  graph.port({0, 2}).info.value().set(ibx::PortInfo::physical_state, ibx::PhysicalState::link_up);
  snapshot.topology.failures.push_back({.behind = ibx::PortRef{0, 2}});
  return snapshot;
}

}  // namespace

// Whatever is accepted as a baseline can be held against a fabric.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ibx::Snapshot snapshot = make_snapshot();
  auto baseline = ibx::parse_baseline({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (!baseline) return 0;
  ibx::fit_plan(*baseline, {&snapshot, 1}, {});
  const ibx::check::Criteria criteria{.baselines = {*std::move(baseline)}};
  ibx::check::Examination examination = ibx::check::examine(snapshot, criteria);
  ibx::check::limit_to_baselines(examination);
  ibx::check::conclude(std::move(examination));
  return 0;
}
