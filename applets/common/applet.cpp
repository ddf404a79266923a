#include "applets/common/applet.h"

#include "applets/common/progress.h"
#include "applets/common/released_options.h"
#include "applets/common/verdict_options.h"
#include "base/text.h"

namespace ibx::applets {
namespace {

Result<int> parse_and_run(const Applet& applet, Command& command, CommandLine& line,
                          std::span<const std::string> arguments, Context& context) {
  const CommandLine::Outcome outcome = IBX_TRY(line.parse(arguments));
  if (outcome == CommandLine::Outcome::run) {
    const int status = IBX_TRY(command.run(context));
    if (status != exit_success || !context.missed_a_port) return status;
    return command.status_after_missed_port().value_or(applet.failure_status);
  }
  context.out.write(outcome == CommandLine::Outcome::help ? line.help(context.program, applet.summary)
                                                          : "ibx " IBX_VERSION "\n");
  return exit_success;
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
  line.keep_abbreviations_of(released_options(applet.name));
  command->declare(line);
  Result<int> status = parse_and_run(applet, *command, line, arguments, context);
  if (!status && runs_as_plugin(line, arguments)) status = report_as_plugin(context, status.error());
  if (const Result<> written = context.out.flush(); status && !written) status = Failed(written.error());
  if (status) return *status;
  context.report(status.error().message);
  if (!status.error().is_usage) return applet.failure_status;
  context.err.print("Try '{} --help'.\n", context.program);
  return exit_usage;
}

}  // namespace ibx::applets
