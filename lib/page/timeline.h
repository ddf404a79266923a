#pragma once

#include "model/snapshot.h"
#include "page/template.h"

namespace ibx::page {

// Adds the week before the snapshot, if the state folder has a record of its fabric: a lane of events for each kind and
// subject, and the links that fell most often. Gives what could not be read, which the page says too.
std::vector<std::string> add_timeline(Fields& fabric, const std::string& state_folder, const Snapshot& snapshot);

}  // namespace ibx::page
