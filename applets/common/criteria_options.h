// The options that say what a fabric or a host is held to.
#pragma once

#include "applets/common/fabric_source.h"
#include "applets/common/plan_options.h"
#include "check/criteria.h"

namespace ibx::applets {

// --expect RATE
void declare_expected_rate(CommandLine& line, std::string_view help, std::optional<RateFloor>& rate);

// --threshold-file FILE
void declare_threshold_file(CommandLine& line, std::string& path);
std::string threshold_file_help();
// With no path, the default file. Lines that it passes over are reported.
Result<ibx::check::Thresholds> load_thresholds(const Context& context, const std::string& path = {});

// --baseline, --sheet, --columns, --expect, --threshold-file, --cables, --cable-limit and the VS_Keys, for every applet
// that gives the findings of `check`.
class CriteriaOptions {
 public:
  // The source must outlive this.
  explicit CriteriaOptions(FabricSource& source) : source_(source) {}

  void declare(CommandLine& line);
  [[nodiscard]] bool is_given() const;
  [[nodiscard]] std::span<const std::string> baseline_paths() const { return baselines_; }

  // Reads the files that the options name. Call it before the fabric is read, so that a mistake costs no sweep.
  Result<ibx::check::Criteria> load(const Context& context);

 private:
  FabricSource& source_;
  std::vector<std::string> baselines_;
  PlanOptions plans_;
  std::optional<RateFloor> expected_rate_;
  std::string thresholds_;
  bool cables_ = false;
  HardwareLimits hardware_limits_;
};

}  // namespace ibx::applets
