#pragma once

#include <gmock/gmock.h>

#include "base/text.h"
#include "check/diagnosis.h"
#include "collect/watch.h"
#include "sim/builder.h"
#include "sim/performance_agent.h"
#include "sim/subnet_administrator.h"
#include "support/sim_bench.h"

namespace ibx::check {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// Leaves "leaf0" to "leaf2" with hosts "h00 mlx5_0" to "h23 mlx5_0" on ports 1 to 4, and ports 7 and 8 to "spine0"
// and "spine1". Ports 5 and 6 are free. It is seen from h00, where the subnet manager runs.
inline sim::Builder small_fabric() {
  sim::Builder builder;
  const std::array spines{builder.add_switch("spine0"), builder.add_switch("spine1")};
  for (PortNumber number = 0; number < 3; ++number) {
    const NodeIndex leaf = builder.add_switch(fmt::format("leaf{}", number));
    for (PortNumber host = 0; host < 4; ++host) {
      builder.add_host(fmt::format("h{}{} mlx5_0", number, host), {leaf, static_cast<PortNumber>(host + 1)});
    }
    builder.connect({leaf, 7}, {spines[0], static_cast<PortNumber>(number + 1)});
    builder.connect({leaf, 8}, {spines[1], static_cast<PortNumber>(number + 1)});
  }
  return builder;
}

struct CheckBench : SimBench {
  explicit CheckBench(Graph graph = small_fabric().take(), const sim::SubnetOptions& subnet = {})
      : SimBench(std::move(graph), subnet) {}

  // Each finding as "kind message | detail | ...".
  std::vector<std::string> check(std::optional<Duration> interval = {}) {
    Snapshot earlier;
    if (interval) {
      earlier = take_snapshot(engine, {criteria.parts(true)});
      loop.run_for(*interval);
    }
    Parts parts = criteria.parts(interval.has_value());
    parts.down_ports = reads_down_ports;
    parts.groups = fabric.agent<sim::SubnetAdministrator>() != nullptr;
    verdict = diagnose(take_snapshot(engine, {parts}), criteria, {interval ? &earlier : nullptr});
    std::vector<std::string> lines;
    for (const Finding& finding : verdict.findings) {
      EXPECT_NE(finding.advice, "");
      lines.push_back(fmt::format("{} {}", to_string(finding.kind), finding.message()));
      for (const std::string& detail : finding.details) lines.back() += " | " + detail;
    }
    return lines;
  }

  [[nodiscard]] std::vector<std::string> gaps() const {
    std::vector<std::string> messages;
    for (const Gap& gap : verdict.unchecked) messages.push_back(gap.message);
    return messages;
  }

  void take_baseline() { criteria.baselines = {Baseline::of(fabric.graph())}; }
  [[nodiscard]] sim::PerformanceAgent& counters() const { return *fabric.agent<sim::PerformanceAgent>(); }

  // The hardware can still do what it could.
  void degrade(PortRef end, std::string_view rate_text) {
    for (const PortRef each : {end, fabric.link_peer(end).value()}) {
      PortInfo slow;
      store_rate(parse_link_rate(rate_text).value(), slow, slow);
      for (const auto* field : {&PortInfo::width_active, &PortInfo::speed_active, &PortInfo::extended_speed_active}) {
        fabric.edit_info(each).set(*field, slow.get(*field));
      }
    }
  }

  void recable(PortRef a, PortRef b) {
    fabric.unlink(a);
    fabric.unlink(b);
    fabric.link(a, b);
  }

  bool reads_down_ports = true;  // else only its peers can show that something is absent, as in most files
  Criteria criteria;
  Verdict verdict;
};

}  // namespace ibx::check
