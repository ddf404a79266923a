// Times as people type them.
#pragma once

#include "base/result.h"
#include "base/time.h"

namespace ibx::history {

struct Moment {
  WallTime time;
  Duration length{};  // of what was typed: "03:12" is a minute, and "yesterday" a day
};

// "03:12", "2h", "yesterday 22:00", "now" or ISO 8601, in local time unless a zone is given. A time with no day is the
// last one up to `now` or, if that is before `not_before`, the next.
Result<Moment> parse_moment(std::string_view text, WallTime now, WallTime not_before = WallTime::min());

// "45 s", "3 min", "2 h 5 min", "3 d 4 h"
std::string duration_text(Duration duration);

}  // namespace ibx::history
