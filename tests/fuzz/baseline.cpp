#include "check/diagnosis.h"
#include "sim/demo.h"

namespace {

// The demonstration fabric, with one port that leads to silence.
ibx::check::Survey make_survey() {
  ibx::check::Survey survey;
  survey.now.discovery.graph = ibx::sim::demo_graph();
  ibx::Graph& graph = survey.now.discovery.graph;
  graph.disconnect({0, 2});
  graph.port({0, 2}).info.value().set(ibx::PortInfo::physical_state, ibx::PhysicalState::link_up);
  survey.now.discovery.failures.push_back({.via = ibx::PortRef{0, 2}});
  return survey;
}

}  // namespace

// Whatever is accepted as a baseline can be held against a fabric.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ibx::check::Survey survey = make_survey();
  auto baseline = ibx::check::Baseline::parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (baseline) diagnose(survey, {&survey, 1}, {.baseline = *std::move(baseline)});
  return 0;
}
