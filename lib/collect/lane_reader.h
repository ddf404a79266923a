#pragma once

#include "model/snapshot.h"
#include "routing/route_survey.h"
#include "sa/client.h"

namespace ibx {

// Reads the SLs of all paths between hosts and of all multicast groups from the SA, and the SL-to-VL tables of the
// links that lie on a cycle. The topology must outlive the task. `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_lanes(Engine& engine, const Topology& topology, const routing::RouteSurvey& survey,
                                          const SaSettings& sa, std::function<void(Lanes)> done);

}  // namespace ibx
