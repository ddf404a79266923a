#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "applets/common/command_line.h"
#include "base/event_loop.h"
#include "base/output.h"
#include "base/result.h"
#include "base/run_outcome.h"

namespace ibx::applets {

inline constexpr int exit_usage = 2;

// The defaults are the stock tools'.
struct ExitStatuses {
  int findings = 1, incomplete = 255, failed = 255;

  [[nodiscard]] constexpr int of(RunOutcome outcome) const {
    if (outcome == RunOutcome::healthy) return 0;
    if (outcome == RunOutcome::findings) return findings;
    return outcome == RunOutcome::incomplete ? incomplete : failed;
  }
};
inline constexpr ExitStatuses stock_statuses;
// A command that judges must not let a failure pass for a finding.
inline constexpr ExitStatuses judging_statuses{1, 3, 3};
// A command that reads a whole fabric tells a partial result from none.
inline constexpr ExitStatuses reading_statuses{1, 3, 1};
inline constexpr ExitStatuses plain_statuses{1, 1, 1};

// A number is an exit status that another program defines, such as Nagios or the stock saquery.
using Ending = std::variant<RunOutcome, int>;

struct Applet;

// What a running applet has of the process.
struct Context {
  std::string program;  // as it was called: "ibx discover" or "ibnetdiscover"
  std::string argv0;
  std::span<const Applet* const> applets;  // all that are built in
  Output& out;                             // flushed and checked after the applet returns
  Output& err;
  EventLoop& loop;  // an AsioLoop, except in unit tests
  // Set when --via all leaves out a port that cannot be opened. The run then does not count as a success.
  mutable bool missed_a_port = false;

  // One line on stderr, at once, after the program's name; control characters are masked.
  void report(std::string_view message) const;
};

// One run of an applet.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(CommandLine& line) = 0;
  // An error is reported, and is a mistake of usage or a failure.
  virtual Result<Ending> run(Context& context) = 0;
  // Otherwise a healthy run that missed a port counts as incomplete.
  [[nodiscard]] virtual bool accounts_for_missed_ports() const { return false; }
};

// Whether `ibx install` makes links with an applet's name and alias. A general name, such as "top", gets none.
enum class Links : uint8_t {
  none,
  optional,  // another program of that name is left alone
  required,  // nothing is installed while another program has the name
};

// The question under which `ibx` alone lists an applet.
enum class HelpGroup : uint8_t { faults, slowness, inventory, readiness, tenants, paths, setup, stock_tools };

// Each applets/NAME.cpp defines `extern const Applet ibx::applets::NAME::applet`.
struct Applet {
  std::string_view name;
  std::string_view alias;  // the stock program's name, where that differs
  std::string_view summary;
  ExitStatuses statuses;
  std::unique_ptr<Command> (*make)();
  Links links;
  HelpGroup group = HelpGroup::stock_tools;
};

template <typename T>
std::unique_ptr<Command> make_command() {
  return std::make_unique<T>();
}

// Parses, runs and reports; gives the exit status.
int run_applet(const Applet& applet, std::span<const std::string> arguments, Context& context);

}  // namespace ibx::applets
