// Links that came or went while the fabric was watched. Their counters need not show it.
#pragma once

#include "check/evidence/layout.h"

namespace ibx::check {

struct LinkChange {
  PortRef port;  // in the present graph
  PlaceEnd far;
  std::string how;  // "went down during the interval"
};

// Those of the discovery and, unless `earlier` is null, those of the interval. Each cable once.
std::vector<LinkChange> find_link_changes(const Layout& layout, const Snapshot* earlier);

// The node that a failure says was behind its port.
PlaceEnd far_end_of(const Layout& layout, const Failure::FarEnd& far);

}  // namespace ibx::check
