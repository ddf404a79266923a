// Whose doing the falls of a link were: its cable's, or those of a node that restarted.
//
// A node forgets its counters when it restarts. So a fall that both ends remember is the cable's, and one that only
// one end remembers is a restart of the other. But a restart shows on all of that node's cables.
#pragma once

#include <functional>
#include <map>

#include "check/evidence/layout.h"

namespace ibx::check {

struct CableFalls {
  uint64_t own = 0, restarts = 0;
  PortRef restarted;  // the end that remembers less
};

class Falls {
 public:
  // A port's LinkDownedCounter, or what it gained in some time. None where that is not known.
  using CountAt = std::function<std::optional<uint64_t>(PortRef)>;

  Falls() = default;
  Falls(const Layout& layout, const CountAt& count_at);

  // By the leading end. Only those that fell.
  [[nodiscard]] const std::map<PortRef, CableFalls>& cables() const { return cables_; }
  [[nodiscard]] CableFalls at(PortRef leading_end) const {
    const auto found = cables_.find(leading_end);
    return found != cables_.end() ? found->second : CableFalls();
  }
  // Those of whose trunks most show a restart of theirs, by their first chip.
  [[nodiscard]] std::span<const NodeIndex> restarted_switches() const { return restarted_switches_; }

 private:
  std::map<PortRef, CableFalls> cables_;
  std::vector<NodeIndex> restarted_switches_;
};

}  // namespace ibx::check
