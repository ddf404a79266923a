#pragma once

#include "applets/common/fabric_source.h"
#include "history/recall.h"

namespace ibx::applets {

// None for a file or the embedded fabric, unless IBX_STATE names one: they must not mix with real hardware.
std::optional<std::string> state_folder_for(const FabricSource& source);
// What that folder knows of these fabrics. Its warnings are reported.
Result<ibx::history::Recollection> recall(const Context& context, FabricSource& source,
                                          std::span<const Snapshot> snapshots);
// Whether the run was asked to read every fabric of this host.
bool reads_all_ports(const FabricSource& source);

// For such a run, each accepted fabric that it did not reach is a finding.
void add_unreached_fabrics(const FabricSource& source, const ibx::history::Recollection& past,
                           ibx::check::Findings& findings);

}  // namespace ibx::applets
