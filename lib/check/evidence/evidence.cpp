#include "check/evidence/evidence.h"

namespace ibx::check {

bool is_unanswered_link(const Failure& failure) {
  using enum Failure::Kind;
  return failure.behind && !failure.node &&
         (failure.kind == no_answer || failure.kind == refused || failure.kind == bad_data);
}

Evidence::Evidence(const Snapshot& taken, const Criteria& held_to, const RunFacts& facts)
    : Layout(taken, held_to.names), criteria(held_to), run(facts) {}

// The baseline's word counts before the first look of an interval, and that before the subnet manager's.
PlaceEnd Evidence::remembered_behind(const Failure& failure) const {
  const PortRef port = failure.behind.value_or(PortRef());
  if (const auto peer = graph.port(port).peer) return end_at(*peer);
  if (const PlaceEnd* planned = expected.behind(port)) return *planned;
  if (run.earlier != nullptr) {
    const Graph& before = run.earlier->graph();
    const auto then = same_port(graph, port, before);
    if (const auto peer = then ? before.port(*then).peer : std::nullopt) return end_in(before, *peer);
  }
  return failure.far_end ? far_end_of(*this, *failure.far_end) : PlaceEnd();
}

std::map<PortRef, PlaceEnd> Evidence::find_silent_ports() const {
  std::map<PortRef, PlaceEnd> ports;
  for (const Failure& failure : snapshot.topology.failures) {
    if (!is_unanswered_link(failure)) continue;
    const PortRef port = failure.behind.value_or(PortRef());
    // The planes of a socket are one cable, unless some of them answer.
    const PortRef first = first_plane(port);
    ports.try_emplace(is_blind(first) ? first : port, remembered_behind(failure));
  }
  return ports;
}

PlaceEnd Evidence::far_end(PortRef port) const {
  if (const auto peer = graph.port(port).peer) return end_at(*peer);
  if (const auto silent = silent_ports.find(port); silent != silent_ports.end()) return silent->second;
  const PlaceEnd* planned = expected.behind(port);
  return planned != nullptr ? *planned : PlaceEnd();
}

AtCable Evidence::cable_at(PortRef port) const {
  const PortRef leading = leading_end(port);
  return {end_at(leading), far_end(leading)};
}

}  // namespace ibx::check
