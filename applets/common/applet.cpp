#include "applets/common/applet.h"

#include "applets/common/progress.h"
#include "applets/common/verdict_options.h"
#include "base/text.h"

namespace ibx::applets {
namespace {

Result<int> parse_and_run(const Applet& applet, Command& command, CommandLine& line,
                          std::span<const std::string> arguments, Context& context) {
  const CommandLine::Outcome outcome = IBX_TRY(line.parse(arguments));
  if (outcome == CommandLine::Outcome::run) {
    const Ending ending = IBX_TRY(command.run(context));
    if (const int* status = std::get_if<int>(&ending)) return *status;
    const bool is_incomplete =
        ending == Ending(RunOutcome::healthy) && context.missed_a_port && !command.accounts_for_missed_ports();
    return applet.statuses.of(is_incomplete ? RunOutcome::incomplete : std::get<RunOutcome>(ending));
  }
  context.out.write(outcome == CommandLine::Outcome::help ? line.help(context.program, applet.summary)
                                                          : "ibx " IBX_VERSION "\n");
  return 0;
}

}  // namespace

void Context::report(std::string_view message) const {
  Progress::wipe();
  // Keeps the two streams in order on a terminal. A failure of stdout is remembered for the end.
  (void)out.flush();
  err.print("{}: {}\n", program, without_controls(message));
  (void)err.flush();
}

int run_applet(const Applet& applet, std::span<const std::string> arguments, Context& context) {
  const std::unique_ptr<Command> command = applet.make();
  CommandLine line;
  if (applet.links != Links::none) line.keep_stock_abbreviations();
  command->declare(line);
  Result<int> status = parse_and_run(applet, *command, line, arguments, context);
  if (!status && runs_as_plugin(line, arguments)) status = report_as_plugin(context, status.error());
  if (const Result<> written = context.out.flush(); status && !written) status = Failed(written.error());
  if (status) return *status;
  context.report(status.error().message);
  if (!status.error().is_usage) return applet.statuses.failed;
  context.err.print("Try '{} --help'.\n", context.program);
  return exit_usage;
}

}  // namespace ibx::applets
