// What the exporter records of a fabric.
#pragma once

#include "base/time.h"
#include "check/finding.h"

namespace ibx::history {

// A finding with a beginning and an end. Its times are those of sweeps. One that was read from the record belongs to
// no graph, so its places have GUIDs and names, and no index.
struct Event {
  check::Finding finding;
  WallTime began;                       // the first sweep that showed it
  std::optional<WallTime> began_after;  // the sweep before that one; none if it was there when the record began
  std::optional<WallTime> ended;        // the first sweep without it; `began` for what was over between two sweeps
  uint32_t number = 0;                  // tells apart the events that began in one sweep
  // How often each of the finding's places fell, leaving out restarts of a node. Empty if none did.
  std::vector<uint32_t> falls;
};

// A time of which nothing is known, which is not to say that it was quiet.
struct Unwatched {
  std::optional<WallTime> began;  // none for all the time before the record
  std::optional<WallTime> ended;  // none if nothing watches now
  std::string reason;             // "no exporter was reading the fabric"
};

// A span of time, with both its ends.
struct Period {
  WallTime since = WallTime::min(), until = WallTime::max();
};

}  // namespace ibx::history
