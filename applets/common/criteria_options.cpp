#include "applets/common/criteria_options.h"

#include <algorithm>

#include "applets/common/hardware_options.h"

namespace ibx::applets {

void declare_expected_rate(CommandLine& line, std::string_view help, std::optional<RateFloor>& rate) {
  line.option("--expect", "RATE", help, [&rate](std::string_view text) -> Result<> {
    rate = IBX_TRY(parse_rate_floor(text));
    return {};
  });
}

void declare_threshold_file(CommandLine& line, std::string& path) {
  line.file_name("--threshold-file,--thresholds", threshold_file_help(), path);
}

std::string threshold_file_help() {
  return fmt::format("Limits for error counters (default: {})", ibx::check::Thresholds::default_path);
}

Result<ibx::check::Thresholds> load_thresholds(const Context& context, const std::string& path) {
  ibx::check::Thresholds thresholds = IBX_TRY(ibx::check::Thresholds::load(path));
  for (const std::string& warning : thresholds.warnings()) context.report(warning);
  return thresholds;
}

void CriteriaOptions::declare(CommandLine& line) {
  line.file_names("--baseline", "Compare with a snapshot, a topology or a cabling plan (- is stdin); may be repeated",
                  baselines_);
  plans_.declare(line);
  declare_expected_rate(line, "Hold every link to this rate, such as 4xHDR, HDR or 200G, and not to its like",
                        expected_rate_);
  declare_threshold_file(line, thresholds_);
  line.flag("--cables", "Also judge error rates, modules, fans and firmware, with NVIDIA's vendor class", cables_);
  declare_limits(line, "--cable-limit", hardware_limits_);
  source_.declare_vs_keys(line);
}

bool CriteriaOptions::is_given() const {
  return !baselines_.empty() || plans_.is_given() || expected_rate_ || !thresholds_.empty() || cables_ ||
         hardware_limits_ != HardwareLimits();
}

Result<ibx::check::Criteria> CriteriaOptions::load(const Context& context) {
  if (!cables_ && hardware_limits_ != HardwareLimits()) return usage_error("--cable-limit needs --cables");
  ibx::check::Criteria criteria{.expected_rate = expected_rate_};
  if (cables_) criteria.hardware_limits = hardware_limits_;
  criteria.thresholds = IBX_TRY(load_thresholds(context, thresholds_));
  for (const std::string& path : baselines_) {
    const Baseline& baseline = criteria.baselines.emplace_back(IBX_TRY(plans_.read(path)));
    for (const std::string& warning : baseline.warnings) context.report(warning);
  }
  const bool has_plan = std::ranges::any_of(criteria.baselines, &Baseline::is_plan);
  if (plans_.is_given() && !has_plan) return usage_error("--sheet and --columns need a cabling plan as --baseline");
  criteria.names = source_.names(context);
  // A plan may use the map's names, so a broken map would give wrong findings. Without a plan it only changes labels.
  if (const auto& error = source_.name_map_error(); error && has_plan) return Failed(*error);
  return criteria;
}

}  // namespace ibx::applets
