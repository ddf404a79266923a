#pragma once

#include "applets/common/command_line.h"
#include "formats/plan/choices.h"
#include "model/baseline.h"

namespace ibx::applets {

// --sheet and --columns, for every applet that takes a cabling plan.
class PlanOptions {
 public:
  void declare(CommandLine& line);

  [[nodiscard]] bool is_given() const { return !choices_.sheets.empty() || choices_.columns; }
  // Any kind of baseline; "-" is standard input. Once the fabrics are read, give the result to fit_plan().
  [[nodiscard]] Result<Baseline> read(const std::string& path) const;

 private:
  PlanChoices choices_;
};

}  // namespace ibx::applets
