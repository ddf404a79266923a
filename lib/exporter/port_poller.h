#pragma once

#include <set>

#include "mad/batch.h"
#include "model/counter_delta.h"
#include "model/snapshot.h"

namespace ibx {

// Tells whether a sweep's graph is out of date, without a discovery. It reads the PortInfo of only the suspect ports:
// those whose link went down or is not Active, whose LinkDownedCounter is saturated, or whose subnet manager is silent.
class PortPoller {
 public:
  explicit PortPoller(Engine& engine) : batch_(engine) {}

  // `ports` are read too, such as those that wait for a link to return. `done` runs from the event loop, and the
  // snapshot must live until then.
  void poll(const Snapshot& snapshot, std::span<const PortDelta> deltas, std::vector<PortRef> ports,
            std::function<void(bool has_changed)> done);
  // Whether the set of nodes that give no counters has changed since the last call.
  bool failing_nodes_changed(const Snapshot& snapshot);

 private:
  Batch batch_;
  std::set<Guid> failing_;
};

}  // namespace ibx
