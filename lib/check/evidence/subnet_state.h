// How far the subnet manager has brought a fabric.
#pragma once

#include "check/evidence/layout.h"

namespace ibx::check {

// A file may not say.
bool has_state(const Port& port);
// Of a cable that is physically up, by its least advanced end.
PortState state_of(const Graph& graph, const Cable& cable);
std::vector<const Cable*> inactive_cables(const Layout& layout);
bool lacks_lid(const Graph& graph, PortRef port);
// The master should be at a port that was not asked, for lack of its key.
bool may_hide_master(const Snapshot& snapshot);
// Its managers were asked, and none is master. A fabric that the SA has just described has one, whatever they say.
bool is_without_master(const Snapshot& snapshot);

}  // namespace ibx::check
