// Who is behind the ports at which discovery got no answer, as the subnet manager remembers it.
#pragma once

#include "collect/discovery.h"

namespace ibx {

// Whether discovery met silence behind a port that the SA could be asked about.
bool has_silent_ports(const Topology& topology);

// Gives those failures a `far_end` where the SA still has one. It gives up once the SA does not answer, which is no
// failure of its own. `done` runs once, from the event loop. There must be silent ports.
std::unique_ptr<Task> start_naming_silent_nodes(Engine& engine, Topology& topology, const SaSettings& settings,
                                                std::function<void()> done);

}  // namespace ibx
