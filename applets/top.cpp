#include <csignal>
#include <list>

#include "applets/common/fabric_source.h"
#include "applets/common/only_option.h"
#include "applets/top/terminal.h"
#include "base/time.h"
#include "report/failures.h"
#include "top/monitor.h"
#include "top/summary.h"

namespace ibx::applets::top {
namespace {

using namespace ibx::top;

constexpr Duration first_picture_after = std::chrono::milliseconds(500);

class Top final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.seconds("-i,--interval", "Time between sweeps (default: 2)", interval_);
    line.option("-s,--sort", "ORDER", "By load (default), traffic, wait, drops, errors or name",
                [this](std::string_view name) -> Result<> {
                  const std::optional<Order> order = parse_order(name);
                  if (!order) return usage_error("'{}' is not load, traffic, wait, drops, errors or name", name);
                  selection_.order = *order;
                  return {};
                });
    line.option("-f,--filter", "WORDS", "Only links whose ends have all these words in their names", selection_.filter);
    only_.declare(line, "Show the links of");
    line.number("-n,--count", "COUNT", "Print so many reports as plain lines, and exit", count_, 1);
    line.number("--lines", "COUNT", "Rows in a plain report; 0 is all (default: 20)", max_rows_);
    line.flag("-b,--batch", "Print plain lines on a terminal too", batch_);
    source_.declare(line, {.from = false, .json = false});
    line.notes("A row is one direction of a link. In the live view, ? explains the keys and columns, and q quits.");
    line.example("--via sim", "Try it on the demonstration fabric");
    line.example("--via all --sort errors", "Watch for bad cables on every fabric of this host");
    line.example("--only 'gpu[01-16]' leaf1", "Watch the links of one job's hosts, and of a switch");
    line.example("--filter leaf2 --interval 10 --count 6", "A minute of one switch's links, as plain lines");
  }

  Result<Ending> run(Context& context) override {
    source_.names(context);
    connections_ = IBX_TRY(source_.connections(context));
    options_.interval = interval_.value_or(options_.interval);
    options_.discovery = source_.watch_options({}).discovery;
    options_.only = only_.lists();
    const auto signals = context.loop.watch_signals({SIGINT, SIGTERM}, [this](int) { stopped_ = true; });
    if (batch_ || count_ || !FullScreenTerminal::is_usable(context.out)) {
      print_reports(context);
    } else {
      show_live(context);
    }

    if (!chosen_) return Failed(chosen_.error());
    if (!is_hopeless()) return RunOutcome::healthy;
    for (const std::string& why : unreadable_) context.report(why);
    return RunOutcome::failed;
  }

 private:
  // Runs until stopped. `take` gets each sample that is worth showing, and says whether its fabric is to go on.
  void monitor_all(const Context& context, const std::function<bool(size_t fabric, Sample)>& take) {
    std::list<Monitor> monitors;
    size_t running = connections_.size(), unseen = running;
    for (const Connection& connection : connections_) {
      const auto listener = [&, fabric = monitors.size()](Sample sample, bool is_first) {
        if (is_first) note_first(sample);
        if (is_first && only_.is_given() && --unseen == 0) check_names(context, monitors);
        const bool goes_on = is_first || take(fabric, std::move(sample));
        running -= goes_on ? 0 : 1;
        return goes_on;
      };
      monitors.emplace_back(*connection.engine, connection.via, source_.names(context), options_, listener);
    }
    context.loop.run_until([&] { return stopped_ || running == 0 || is_hopeless(); });
  }

  // A name need be in only one of the fabrics.
  void check_names(const Context& context, const std::list<Monitor>& monitors) {
    if (is_hopeless()) return;
    NameIndex everyone;
    for (const Monitor& monitor : monitors) everyone.add(monitor.graph(), source_.names(context));
    chosen_ = only_.select(context, everyone);
    stopped_ = stopped_ || !chosen_;
  }

  void note_first(const Sample& sample) {
    if (sample.read_ports != 0) return;
    unreadable_.push_back(
        fmt::format("{}: {}", sample.via, sample.problems.empty() ? "no port was read" : sample.problems.front()));
  }

  [[nodiscard]] bool is_hopeless() const { return unreadable_.size() == connections_.size(); }

  void show_live(Context& context) {
    std::vector<std::string> vias;
    for (const Connection& connection : connections_) vias.push_back(connection.via);
    Screen screen(vias, selection_);
    std::optional<FullScreenTerminal> terminal;
    const auto draw = [&] { terminal->draw(screen.draw(FullScreenTerminal::size())); };
    const auto press = [&](Key key) {
      screen.press(key);
      stopped_ = stopped_ || screen.wants_to_quit();
    };
    terminal.emplace(context.loop, context.out, FullScreenTerminal::Events{press, draw, [this] { stopped_ = true; }});
    draw();
    options_.first_interval = std::min(options_.interval, first_picture_after);
    monitor_all(context, [&](size_t fabric, Sample sample) {
      screen.show(fabric, std::move(sample), time_of_day());
      draw();
      return true;
    });
  }

  void print_reports(Context& context) {
    std::vector<uint64_t> printed(connections_.size());
    std::vector<RepeatFilter> told(connections_.size());
    options_.first_interval = options_.interval;
    monitor_all(context, [&](size_t fabric, const Sample& sample) {
      for (const std::string& problem : told[fabric].new_among(sample.problems))
        context.report(sample.via + ": " + problem);
      context.out.write(plain_report(sample, selection_, max_rows_ == 0 ? SIZE_MAX : max_rows_, time_of_day()));
      stopped_ = stopped_ || !context.out.flush();
      return ++printed[fabric] != count_;
    });
  }

  FabricSource source_;
  std::optional<Duration> interval_;
  Selection selection_;
  OnlyOption only_;
  std::optional<uint64_t> count_;
  size_t max_rows_ = 20;
  bool batch_ = false;

  std::span<Connection> connections_;
  MonitorOptions options_;
  std::vector<std::string> unreadable_;  // for each fabric whose first sweep read nothing, why
  Result<std::vector<NodeIndex>> chosen_;
  bool stopped_ = false;
};

}  // namespace

extern const Applet applet{"top",
                           "",
                           "Watch the busiest, most congested and most faulty links",
                           plain_statuses,
                           make_command<Top>,
                           Links::none,
                           HelpGroup::slowness};

}  // namespace ibx::applets::top
