#include "model/counters.h"

#include <fmt/format.h>

#include <algorithm>

namespace ibx {
namespace {

// The fastest counter, that of data on an 800 Gb/s link, needs over ten years to get here.
constexpr uint64_t largest_believable_count = uint64_t{1} << 63;

const PortReading* find_reading(std::span<const PortReading> readings, PortRef port) {
  const auto found = std::ranges::lower_bound(readings, port, {}, &PortReading::port);
  return found != readings.end() && found->port == port ? &*found : nullptr;
}

}  // namespace

void PortReading::take_wide(Counter counter, uint64_t value) {
  if (value > largest_believable_count) return counters.mark_unbelievable(counter);
  counters.set(counter, value);
  wide.add(counter);
}

void PortReading::take_narrow(Counter counter, uint64_t value, bool is_full) {
  if (wide.contains(counter) || counters.unbelievable().contains(counter)) from_both.add(counter);
  if (wide.contains(counter) && counters[counter] >= value) return;
  wide = wide - CounterSet{counter};
  counters.set(counter, value);
  if (is_full) counters.mark_saturated(counter);
}

const Failure* CounterSweep::not_run() const {
  return !failures.empty() && failures.front().kind == Failure::Kind::not_run ? &failures.front() : nullptr;
}

const PortReading* CounterSweep::find(PortRef port) const { return find_reading(ports, port); }
const PortReading* CounterSweep::find_down(PortRef port) const { return find_reading(down_ports, port); }

const Failure* CounterSweep::failure_at(PortRef end) const {
  const auto found = std::ranges::lower_bound(failures, end, {}, &Failure::at);
  // A switch's one failure may name any of its ports.
  return found != failures.end() && found->node == end.node && (end.port == 0 || found->port == end.port) ? &*found
                                                                                                          : nullptr;
}

std::vector<PortRef> ports_with_counters(const Graph& graph) {
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (size_t number = 1; number < node.ports.size(); ++number) {
      const auto port = static_cast<PortNumber>(number);
      if (node.is_linked(port) && (node.is_switch() || node.end_port(port) == port)) ports.push_back({index, port});
    }
  }
  return ports;
}

std::vector<PortRef> down_switch_ports(const Graph& graph) {
  constexpr size_t last_port = 254;  // as a PortSelect, 255 stands for all
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (size_t number = 1; node.is_switch() && number < node.ports.size() && number <= last_port; ++number) {
      const auto port = static_cast<PortNumber>(number);
      if (!node.is_linked(port)) ports.push_back({index, port});
    }
  }
  return ports;
}

std::optional<Failure> why_lid_is_unusable(const Graph& graph, const LidIndex& lids, PortRef at) {
  const Node& node = graph.node(at.node);
  const auto because = [&](Failure::Kind kind, std::string reason) {
    return Failure::of_counters(kind, graph.end_port(at), std::move(reason));
  };
  if (!node.is_addressed(at.port)) {
    return because(Failure::Kind::no_lid, "discovery could not learn its LID");
  }
  if (!is_unicast(node.lid(at.port))) {
    return because(Failure::Kind::no_lid, "no subnet manager has given it a LID");
  }
  const PortState state = node.addressing_info(at.port).get(PortInfo::state);
  if (!node.is_switch() && state != PortState::active) {
    return because(Failure::Kind::not_active, fmt::format("its link is {}, not Active", to_string(state)));
  }
  if (lids.is_shared(node.lid(at.port))) {
    return because(Failure::Kind::duplicate_lid, "another port has the same LID");
  }
  return std::nullopt;
}

}  // namespace ibx
