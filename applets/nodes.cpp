#include <algorithm>

#include "applets/common/hardware_options.h"
#include "report/failures.h"
#include "report/listings/cable_report.h"
#include "report/listings/node_report.h"

namespace ibx::applets::nodes {
namespace {

class NodesCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    listing_.declare(line);
    declare_limits(line, "--limit", limits_);
    source_.declare_vs_keys(line);
    source_.declare(line);
    line.example("", "List the nodes' firmware, and each switch's temperature, fans and power supplies");
    line.example("--from tonight.ibx --json", "Report on what 'ibx snapshot --cables' saved");
    line.notes("It only reads, with NVIDIA's vendor class. It has run only against imitations of NVIDIA's firmware.");
    line.notes("Exit status: 0 read, 1 nothing was read, 2 usage, 3 something could not be read.");
  }

  Result<Ending> run(Context& context) override {
    const auto fabrics = IBX_TRY(take_with_hardware(source_, context, {.sensors = true}));
    const NodeNameMap& names = source_.names(context);
    source_.print(
        context, fabrics,
        [&](size_t i) {
          NodeReport(fabrics[i], limits_, names).write_text(context.out, listing_.most_untroubled(context));
        },
        [&](JsonWriter& json, size_t i) {
          NodeReport(fabrics[i], limits_, names).write_json(json);
          write_json_unsupported(json, fabrics[i], names);
          write_json_failures(json, fabrics[i], names);
        });
    report_unsupported(source_, context, fabrics);
    source_.report_failures(context, fabrics);
    return hardware_outcome(
        fabrics, std::ranges::any_of(fabrics, [](const Snapshot& each) { return !all_node_facts(each).empty(); }));
  }

 private:
  AllRowsOption listing_;
  HardwareLimits limits_;
  FabricSource source_;
};

}  // namespace

extern const Applet applet{"nodes",
                           "",
                           "List the firmware of NVIDIA's nodes, and the sensors of their switches",
                           reading_statuses,
                           make_command<NodesCommand>,
                           Links::none,
                           HelpGroup::faults};

}  // namespace ibx::applets::nodes
