#pragma once

#include "check/check_bench.h"
#include "collect/hardware_reader.h"
#include "report/listings/cable_report.h"
#include "sim/vendor_agent.h"

namespace ibx::check {

// The small fabric of the checks: 18 cables, of which the 6 from ports 7 and 8 of the leaves are optical.
struct HardwareBench : CheckBench {
  static constexpr size_t ports = 36, nodes = 17;

  explicit HardwareBench(Graph graph = small_fabric().take(), const sim::SubnetOptions& subnet = {})
      : CheckBench(std::move(graph), subnet) {
    criteria.hardware_limits.emplace();
    fabric.faults().tamper = [this](const sim::Delivery& request, sim::Message& reply) {
      if (request.mad.get(Mad::mad_class) != MadClass::nvidia) return true;
      asked.emplace_back(request.at.node, request.mad);
      Mad changed = Mad::from(reply);
      const bool is_sent = !tamper || tamper(request, changed);
      reply = sim::message_of(changed);
      return is_sent;
    };
  }

  [[nodiscard]] sim::VendorAgent& vendor() const { return *fabric.agent<sim::VendorAgent>(); }
  Snapshot read(const HardwareParts& parts = HardwareParts::all()) {
    return take_snapshot(engine, {{.hardware = parts}});
  }

  [[nodiscard]] NodeIndex node_in(const Snapshot& snapshot, std::string_view name) const {
    return snapshot.graph().find(fabric.graph().node(node(name)).guid()).value();
  }
  [[nodiscard]] PortFacts facts(const Snapshot& snapshot, std::string_view name, PortNumber number) const {
    return facts_of(snapshot, {node_in(snapshot, name), number}).value();
  }

  std::vector<std::pair<NodeIndex, Mad>> asked;
  std::function<bool(const sim::Delivery&, Mad& reply)> tamper;
};

}  // namespace ibx::check
