#include "applets/common/hardware_options.h"

#include <algorithm>

#include "report/listings/cable_report.h"

namespace ibx::applets {

void declare_limits(CommandLine& line, std::string_view name, HardwareLimits& limits) {
  line.option(name, "NAME=VALUE",
              "Change symbol_ber, recent_symbol_ber, effective_ber, raw_ber, module_celsius or switch_celsius",
              [&limits](std::string_view settings) { return limits.set(settings); });
}

Result<std::vector<Snapshot>> take_with_hardware(FabricSource& source, const Context& context,
                                                 const HardwareParts& parts) {
  std::vector<Snapshot> snapshots = IBX_TRY(source.take(context, {.hardware = parts}));
  if (std::ranges::all_of(snapshots, [](const Snapshot& each) { return each.hardware.has_value(); })) return snapshots;
  return fail("the file has no cables or sensors; 'ibx snapshot --cables' saves them");
}

void report_unsupported(FabricSource& source, const Context& context, std::span<const Snapshot> snapshots) {
  for (const Snapshot& snapshot : snapshots) {
    for (const std::string& line : describe_unsupported(snapshot, source.names(context))) {
      context.report(snapshots.size() > 1 ? snapshot.via + ": " + line : line);
    }
  }
}

RunOutcome hardware_outcome(std::span<const Snapshot> snapshots, bool has_any_result) {
  if (!has_any_result) return RunOutcome::failed;
  return std::ranges::all_of(snapshots, &Snapshot::complete) ? RunOutcome::healthy : RunOutcome::incomplete;
}

}  // namespace ibx::applets
