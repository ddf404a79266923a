#include "applets/common/check_options.h"
#include "applets/common/verdict_options.h"
#include "check/verdict_output.h"

namespace ibx::applets::check {
namespace {

class CheckCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    options_.declare(line);
    reporting_.declare(line);
    reporting_.declare_hosts(line);
    reporting_.declare_csv(line);
    source_.declare(line);
    line.example("", "Say what is wrong with the fabric on the first active port");
    line.example("--via sim", "See the faults of the embedded demonstration fabric");
    line.example("--baseline good.topo", "Also say what has changed since 'ibx discover good.topo'");
    line.example("--only 'gpu[01-16]'", "Check the links of one job's hosts");
    line.example("--hosts", "Print only the hosts that are in trouble, for scontrol");
    line.example("--baseline rack12.csv --only-planned", "Check a rack against its plan, and pass over the rest");
    line.example("--via all --expect 4xHDR --interval 10 --json", "Check every fabric for a monitoring system");
    line.example("--nagios --fail-on warning --ignore known-faults", "Run as a plugin of Nagios or Icinga");
    line.notes("Exit status: 0 healthy, 1 findings, 2 usage, 3 no findings but something could not be checked.");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(reporting_.prepare(source_));
    IBX_TRY(options_.prepare(context));
    Inspection inspection = IBX_TRY(options_.inspect_narrowly(context));
    return reporting_.report(context, source_, inspection.snapshots, std::move(inspection.examinations));
  }

 private:
  FabricSource source_;
  CheckOptions options_{source_};
  VerdictOptions reporting_;
};

}  // namespace

extern const Applet applet{"check",
                           "",
                           "Say what is wrong with a fabric, and what to try",
                           judging_statuses,
                           make_command<CheckCommand>,
                           Links::none,
                           HelpGroup::faults};

}  // namespace ibx::applets::check
