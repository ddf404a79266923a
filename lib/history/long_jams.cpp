#include "history/long_jams.h"

#include "check/rules/congestion_rules.h"

namespace ibx::history {

bool LongJams::update(const Graph& graph, std::span<const PortDelta> deltas) {
  if (deltas.empty()) return false;
  bool has_changed = false;
  for (auto& [root, watched] : roots_) ++watched.missed;
  for (routing::Jam& jam : routing::find_jams(graph, deltas)) {
    const PortRef first = jam.ports.front();
    const bool has_root = jam.root != routing::Jam::Root::not_found;
    Watched& watched = roots_[has_root ? EndKey(graph.node(first.node).guid(), first.port) : EndKey()];
    watched.jam = std::move(jam);
    watched.missed = 0;
    if (++watched.seen == sweeps_to_begin) has_changed = true;
  }
  std::erase_if(roots_, [&has_changed](const auto& root) {
    const bool has_begun = root.second.seen >= sweeps_to_begin;
    const bool is_over = root.second.missed >= (has_begun ? sweeps_to_end : 1);
    has_changed = has_changed || (has_begun && is_over);
    return is_over;
  });
  return has_changed;
}

void LongJams::add_findings(const check::Evidence& evidence, check::Findings& findings) {
  for (auto& [root, watched] : roots_) {
    if (watched.seen < sweeps_to_begin) continue;
    if (!watched.finding && watched.missed == 0) watched.finding = check::jam_finding(evidence, watched.jam);
    if (watched.finding) findings.add(*watched.finding);
  }
}

}  // namespace ibx::history
