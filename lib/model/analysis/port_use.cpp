#include "model/analysis/port_use.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/si_units.h"

namespace ibx {
namespace {

// What a port could have sent in one tick, from "Congestion Assessment on InfiniBand Links" in ibdiagnet's manual. It
// gives no figure for adapters.
constexpr double quantum_tick_bytes = 8, switch_x_tick_bytes_per_lane = 32;
constexpr std::array<uint16_t, 3> quantum_models{0xd2f0, 0xd2f2, 0xd2f4}, switch_x_models{0xc738, 0xcb20, 0xcf08};

// A reading is timed when it arrives, so a sum may come out somewhat over 1 with the right tick.
constexpr double most_believable_sum = 1.25;

// An adapter counts for all planes of its port.
LinkRate counted_rate(const Graph& graph, PortRef port) {
  const Node& node = graph.node(port.node);
  return !node.is_switch() && node.planes(port.port).size() > 1 ? node.summed_rate(port.port) : graph.rate(port);
}

}  // namespace

std::optional<double> wait_tick_of(const Graph& graph, PortRef port) {
  const Node& node = graph.node(port.node);
  if (!node.is_switch()) return std::nullopt;
  const LinkRate rate = graph.rate(port);
  if (!rate.known()) return std::nullopt;
  const uint16_t model = node.info.get(NodeInfo::device_id);
  const double byte_time = 8 / rate.data_bits_per_second();
  if (std::ranges::count(quantum_models, model) != 0) return quantum_tick_bytes * byte_time;
  if (std::ranges::count(switch_x_models, model) != 0) return switch_x_tick_bytes_per_lane * rate.lanes * byte_time;
  return std::nullopt;
}

PortUse use_of(const Graph& graph, const PortDelta& delta) {
  PortUse use;
  const std::optional<double> waits = delta.per_second(Counter::xmit_wait);
  const bool is_exact = !delta.inexact().contains(Counter::xmit_wait);
  if (is_exact) use.waits_per_second = waits;
  const LinkRate rate = counted_rate(graph, delta.port);
  if (!rate.known()) return use;

  const double byte_time = 8 / rate.data_bits_per_second();
  const std::optional<double> sent = delta.per_second(Counter::xmit_data);
  if (sent && !delta.inexact().contains(Counter::xmit_data)) use.load = std::min(1.0, *sent * byte_time);
  const double not_sending = 1 - use.load.value_or(0);
  use.most_stalled = not_sending;
  if (!waits) return use;

  const std::optional<double> tick = wait_tick_of(graph, delta.port);
  use.has_other_tick = tick && use.load.value_or(0) + *waits * *tick > most_believable_sum;
  if (tick && is_exact && !use.has_other_tick) {
    use.stalled = use.least_stalled = use.most_stalled = std::min(1.0, *waits * *tick);
    return use;
  }
  use.least_stalled = std::min(not_sending, *waits * tick.value_or(quantum_tick_bytes * byte_time));
  if (is_exact)
    use.most_stalled = std::min(not_sending, *waits * switch_x_tick_bytes_per_lane * rate.lanes * byte_time);
  return use;
}

std::string share_text(double share) {
  const double percent = 100 * share;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  return fmt::format("{:.{}f}%", percent, percent > 0 && percent < 9.95 ? 1 : 0);
}

std::string waiting_text(std::optional<double> stalled, std::optional<double> waits_per_second) {
  if (stalled) return share_text(*stalled);
  if (waits_per_second == 0) return "0";
  return waits_per_second ? with_si_prefix(*waits_per_second) + "/s" : "-";
}

}  // namespace ibx
