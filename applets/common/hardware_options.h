// What the applets that read cables and sensors share.
#pragma once

#include "applets/common/fabric_source.h"
#include "model/analysis/hardware_limits.h"

namespace ibx::applets {

// Declares the option, such as --cable-limit, that changes `limits`.
void declare_limits(CommandLine& line, std::string_view name, HardwareLimits& limits);

// --all. Without it, a table on a terminal has its troubled rows and only a few more.
class AllRowsOption {
 public:
  void declare(CommandLine& line) { line.flag("--all", "On a terminal too, list every row", all_); }
  [[nodiscard]] size_t most_untroubled(const Context& context) const {
    return all_ || !context.out.is_terminal() ? SIZE_MAX : a_few;
  }

 private:
  static constexpr size_t a_few = 10;

  bool all_ = false;
};

// A snapshot of each fabric with these parts; a file that lacks them is an error.
Result<std::vector<Snapshot>> take_with_hardware(FabricSource& source, const Context& context,
                                                 const HardwareParts& parts);

// On stderr: a line for each node that does not support what was asked.
void report_unsupported(FabricSource& source, const Context& context, std::span<const Snapshot> snapshots);

// For an applet that reports only on cables or sensors.
RunOutcome hardware_outcome(std::span<const Snapshot> snapshots, bool has_any_result);

}  // namespace ibx::applets
