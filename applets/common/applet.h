#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "applets/common/command_line.h"
#include "base/event_loop.h"
#include "base/output.h"
#include "base/result.h"

namespace ibx::applets {

inline constexpr int exit_success = 0;
inline constexpr int exit_usage = 2;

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
  // Gives the exit status. An error is reported, and exits with exit_usage or the applet's failure_status.
  virtual Result<int> run(Context& context) = 0;
  // What takes the place of success after a missed port; none for the applet's failure_status.
  [[nodiscard]] virtual std::optional<int> status_after_missed_port() const { return std::nullopt; }
};

// Whether `ibx install` makes a link with an applet's own name. Its alias always gets one.
enum class OwnLink : uint8_t { no, yes };

// Each applets/NAME.cpp defines `extern const Applet ibx::applets::NAME::applet`.
struct Applet {
  std::string_view name;
  std::string_view alias;  // the stock program's name, where that differs
  std::string_view summary;
  int failure_status;
  std::unique_ptr<Command> (*make)();
  OwnLink own_link = OwnLink::no;  // yes for a stock name, or one that is unlikely to mean anything else
};

template <typename T>
std::unique_ptr<Command> make_command() {
  return std::make_unique<T>();
}

// Parses, runs and reports; gives the exit status.
int run_applet(const Applet& applet, std::span<const std::string> arguments, Context& context);

}  // namespace ibx::applets
