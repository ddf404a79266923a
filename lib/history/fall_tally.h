// How often each cable fell.
#pragma once

#include <map>

#include "check/criteria.h"
#include "history/event.h"

namespace ibx::history {

// A port, or with 0 a whole node, in any graph. A node that only a plan knows goes by a hash of its name.
using EndKey = std::pair<Guid, PortNumber>;
EndKey key_of(const LinkEnd& end);

class FallTally {
 public:
  // Only a cable's latest events count, so that its flapping takes no more and more memory.
  explicit FallTally(size_t most_events = SIZE_MAX) : most_events_(most_events) {}

  void add(const Event& event);
  void forget_before(WallTime time);
  // Most falls first.
  [[nodiscard]] std::vector<check::PastFalls> ranked() const;

 private:
  struct Cable {
    check::AtCable place;
    std::vector<std::pair<WallTime, uint32_t>> falls;
  };

  size_t most_events_;
  std::map<std::pair<EndKey, EndKey>, Cable> cables_;
};

}  // namespace ibx::history
