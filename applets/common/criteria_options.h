#pragma once

#include "applets/common/fabric_source.h"
#include "applets/common/plan_options.h"
#include "check/criteria.h"

namespace ibx::applets {

// Reads these baselines into `criteria`, with the node name map, whose names a plan may use.
Result<> load_baselines(const Context& context, FabricSource& source, std::span<const std::string> paths,
                        const PlanOptions& plans, ibx::check::Criteria& criteria);

}  // namespace ibx::applets
