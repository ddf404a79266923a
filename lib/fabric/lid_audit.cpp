#include "fabric/lid_audit.h"

#include "mad/smp.h"

namespace ibx {
namespace {

constexpr size_t max_lids_asked_at_once = 512;

PortRef lid_holder(const Graph& graph, PortRef port) {
  return graph.node(port.node).is_switch() ? PortRef{port.node, 0} : port;
}

bool is_unremarkable(const Graph& graph, const PortDelta& delta) {
  if (!delta.reset.empty() || !(delta.gained.nonzero() & error_counters).empty()) return false;
  const LinkRate rate = graph.node(delta.port.node).rate(delta.port.port);
  // Twice, since a reading's time is only that of its arrival.
  const double most_bytes = 2 * rate.data_bits_per_second() / 8 * to_seconds(delta.elapsed);
  const uint64_t bytes = std::max(delta.gained[Counter::xmit_data], delta.gained[Counter::rcv_data]);
  return !rate.known() || static_cast<double>(bytes) <= most_bytes;
}

}  // namespace

std::vector<PortRef> doubtful_lids(const Graph& graph, const CounterSweep& sweep, std::span<const PortDelta> deltas) {
  std::vector<PortRef> holders;
  auto next_delta = deltas.begin();
  for (const PortReading& reading : sweep.ports) {
    const bool has_delta = next_delta != deltas.end() && next_delta->port == reading.port;
    if (has_delta && is_unremarkable(graph, *next_delta++)) continue;
    const PortRef holder = lid_holder(graph, reading.port);
    if (holders.empty() || holders.back() != holder) holders.push_back(holder);
  }
  return holders;
}

void disown_readings(CounterSweep& sweep, const Graph& graph, std::span<const PortRef> holders) {
  const auto is_disowned = [&](PortRef port) {
    return std::binary_search(holders.begin(), holders.end(), lid_holder(graph, port));
  };
  const auto port_of = [](const SweepFailure& failure) { return PortRef{failure.node, failure.port.value_or(0)}; };
  std::erase_if(sweep.ports, [&](const PortReading& reading) { return is_disowned(reading.port); });
  std::erase_if(sweep.failures, [&](const SweepFailure& failure) { return is_disowned(port_of(failure)); });
  for (const PortRef holder : holders) {
    sweep.failures.push_back({.kind = SweepFailure::Kind::duplicate_lid,
                              .node = holder.node,
                              .port = holder.port == 0 ? std::nullopt : std::optional(holder.port),
                              .reason = "another port answers at its LID"});
  }
  std::sort(sweep.failures.begin(), sweep.failures.end(),
            [&](const SweepFailure& a, const SweepFailure& b) { return port_of(a) < port_of(b); });
}

LidAudit::LidAudit(Engine& engine, const Graph& graph, std::vector<PortRef> holders, Done done)
    : engine_(engine), graph_(graph), to_ask_(std::move(holders)), done_(std::move(done)) {
  ask_more();
}

LidAudit::~LidAudit() {
  for (const auto& [holder, request] : asked_) engine_.cancel(request);
}

void LidAudit::ask_more() {
  for (; !to_ask_.empty() && asked_.size() < max_lids_asked_at_once; to_ask_.pop_back()) {
    const PortRef holder = to_ask_.back();
    const Request request = smp_get(SmpAddress::by_lid(graph_.node(holder.node).lid(holder.port)), NodeInfo::id);
    asked_[holder] = engine_.submit(request, [this, holder](const auto& reply) { on_reply(holder, reply); });
  }
}

void LidAudit::on_reply(PortRef holder, const MadResult<Reply>& reply) {
  asked_.erase(holder);
  if (reply && smp_data<NodeInfo>(*reply).get(NodeInfo::port_guid) != graph_.port(holder).guid) {
    moved_.push_back(holder);
  }
  ask_more();
  if (!asked_.empty()) return;
  std::sort(moved_.begin(), moved_.end());
  std::exchange(done_, nullptr)(std::exchange(moved_, {}));
}

}  // namespace ibx
