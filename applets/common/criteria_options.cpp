#include "applets/common/baselines.h"

#include <algorithm>

namespace ibx::applets {

Result<> load_baselines(const Context& context, FabricSource& source, std::span<const std::string> paths,
                        const PlanOptions& plans, ibx::check::Criteria& criteria) {
  for (const std::string& path : paths) {
    const Baseline& baseline = criteria.baselines.emplace_back(IBX_TRY(plans.read(path)));
    for (const std::string& warning : baseline.warnings) context.report(warning);
  }
  const bool has_plan = std::ranges::any_of(criteria.baselines, &Baseline::is_plan);
  if (plans.is_given() && !has_plan) return usage_error("--sheet and --columns need a cabling plan as --baseline");
  criteria.names = source.names(context);
  // A plan may use the map's names, so a broken map would give wrong findings. Without a plan it only changes labels.
  const auto& error = source.name_map_error();
  return error && has_plan ? Failed(*error) : Result<>();
}

}  // namespace ibx::applets
