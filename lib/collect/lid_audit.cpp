#include "collect/lid_audit.h"

#include <algorithm>

#include "mad/smp.h"

namespace ibx {
namespace {

bool is_unremarkable(const Graph& graph, const PortDelta& delta) {
  if (!delta.reset.empty() || !(delta.gained.nonzero() & error_counters).empty()) return false;
  const LinkRate rate = graph.node(delta.port.node).summed_rate(delta.port.port);
  // Twice, since a reading's time is only that of its arrival.
  const double most_bytes = 2 * rate.data_bits_per_second() / 8 * to_seconds(delta.elapsed);
  const uint64_t bytes = std::max(delta.gained[Counter::xmit_data], delta.gained[Counter::rcv_data]);
  return !rate.known() || static_cast<double>(bytes) <= most_bytes;
}

}  // namespace

LidAudit::LidAudit(Engine& engine, const Graph& graph, const CounterSweep& earlier, const CounterSweep& sweep,
                   std::span<const PortDelta> deltas, Done done)
    : graph_(graph), batch_(engine) {
  doubt_readings(sweep, deltas);
  doubt_failures(earlier, sweep);
  batch_.run(
      doubts_.size(), [this](size_t index) { ask(doubts_[index]); },
      [this, done = std::move(done)] {
        std::ranges::sort(moved_, {}, &SweepFailure::at);
        done(std::move(moved_));
      });
}

void LidAudit::doubt_readings(const CounterSweep& sweep, std::span<const PortDelta> deltas) {
  auto next_delta = deltas.begin();
  for (const PortReading& reading : sweep.ports) {
    const bool has_delta = next_delta != deltas.end() && next_delta->port == reading.port;
    // An adapter's zeros hide nothing: had it counted something, that would show at its new LID.
    const bool is_clean_adapter = !graph_.node(reading.port.node).is_switch() && reading.counters.nonzero().empty();
    if (has_delta ? is_unremarkable(graph_, *next_delta++) : is_clean_adapter) continue;
    const PortRef end = graph_.end_port(reading.port);
    if (doubts_.empty() || doubts_.back().end != end) doubts_.push_back({end, true});
  }
}

void LidAudit::doubt_failures(const CounterSweep& earlier, const CounterSweep& sweep) {
  const auto readings_doubted = static_cast<std::ptrdiff_t>(doubts_.size());
  for (const SweepFailure& failure : sweep.failures) {
    using Kind = SweepFailure::Kind;
    if (failure.kind == Kind::no_lid || failure.kind == Kind::not_active || failure.kind == Kind::local_port) continue;
    const PortRef end = graph_.end_port(failure.at());
    if (std::ranges::binary_search(earlier.failures, failure.at(), {}, &SweepFailure::at) ||
        std::ranges::binary_search(doubts_.begin(), doubts_.begin() + readings_doubted, end, {}, &Doubt::end)) {
      continue;
    }
    doubts_.push_back({end, failure.kind == Kind::refused});
  }
}

void LidAudit::ask(Doubt doubt) {
  const PortRef end = doubt.end;
  const Node& node = graph_.node(end.node);
  const Lid lid = node.lid(end.port);
  if (doubt.was_answered && !batch_.engine().port().has_planes) {
    batch_.submit(smp_get(SmpAddress::by_lid(lid), NodeInfo::id), [this, end](const MadResult<Reply>& reply) {
      if (reply && smp_data<NodeInfo>(*reply).get(NodeInfo::port_guid) != graph_.port(end).guid) {
        note_move(end, SweepFailure::Kind::duplicate_lid, "another port answers at its LID");
      }
    });
    return;
  }
  // A node that is only remembered from an earlier discovery has no route.
  const auto route = graph_.route_to(end);
  if (!route || (node.route.hops() == 0 && end.node != graph_.origin().node)) return;
  batch_.submit(smp_get(SmpAddress::directed(*route), PortInfo::id, end.port), [this, end, lid](const auto& reply) {
    if (reply && smp_data<PortInfo>(*reply).get(PortInfo::lid) != lid) {
      note_move(end, SweepFailure::Kind::lid_changed, "its LID changed meanwhile");
    }
  });
}

void LidAudit::note_move(PortRef end, SweepFailure::Kind kind, std::string reason) {
  moved_.push_back({kind, end.node, end.port == 0 ? std::nullopt : std::optional(end.port), {}, std::move(reason)});
}

void disown_readings(CounterSweep& sweep, const Graph& graph, std::vector<SweepFailure> moved) {
  const auto is_disowned = [&](PortRef port) {
    return std::ranges::binary_search(moved, graph.end_port(port), {}, &SweepFailure::at);
  };
  std::erase_if(sweep.ports, [&](const PortReading& reading) { return is_disowned(reading.port); });
  std::erase_if(sweep.failures, [&](const SweepFailure& failure) { return is_disowned(failure.at()); });
  std::ranges::move(moved, std::back_inserter(sweep.failures));
  std::ranges::sort(sweep.failures, {}, &SweepFailure::at);
}

}  // namespace ibx
