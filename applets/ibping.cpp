#include <csignal>

#include "applets/common/address_options.h"
#include "base/text.h"
#include "node/ping.h"

namespace ibx::applets::ibping {
namespace {

constexpr uint32_t largest_oui = 0xffffff;

std::string in_milliseconds(Duration time) { return fmt::format("{:.3f}", to_seconds(time) * 1000); }

void write_summary(const PingTally& tally, Lid lid, Duration elapsed, Output& out) {
  const Duration mean = tally.received == 0 ? Duration() : tally.total / static_cast<int64_t>(tally.received);
  out.print("\n--- {} (Lid {}) ibping statistics ---\n", without_controls(tally.host), raw(lid));
  out.print("{} packets transmitted, {} received, {}% packet loss, time {} ms\n", tally.sent, tally.received,
            tally.lost == 0 ? 0 : tally.lost * 100 / tally.sent, to_milliseconds(elapsed));
  out.print("rtt min/avg/max = {}/{}/{} ms\n", in_milliseconds(tally.shortest), in_milliseconds(mean),
            in_milliseconds(tally.longest));
}

class Ibping final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[ADDRESS]", "ADDRESS is a LID, GUID, GID or node name; 'ibping -S' must run there", words_, 0, 1);
    line.number("-c,--count", "COUNT", "Stop after so many pings", options_.count);
    line.flag("-f,--flood", "Do not pause between pings, and print only the summary", flood_);
    line.number("-o,--oui", "OUI", "Use this OUI, which must be the same at both ends", options_.oui, 1);
    line.flag("-S,--Server", "Answer pings, until stopped", server_);
    address_.declare(line);
    fabric_.declare(line);
    line.notes("As with the stock tool, the exit status is 0 even if every ping is lost.");
    line.example("-S", "On the far host: answer pings");
    line.example("-c 3 gpu01", "Ping it three times");
  }

  Result<Ending> run(Context& context) override {
    if (options_.oui > largest_oui) return usage_error("--oui: {:#x} has more than 24 bits", options_.oui);
    if (!server_ && words_.empty()) return usage_error("give the address to ping, or -S to answer pings");
    if (flood_) options_.pause = {};
    fabric_.port_needs() = {.smps = false, .link = !server_};
    const Connection connection = IBX_TRY(fabric_.open_one(context, server_ ? "answer pings" : "look up an address"));
    Engine& engine = *connection.engine;
    if (server_) {
      IBX_TRY(serve_pings(engine, options_.oui, host_and_domain()));
      context.loop.run_until([&engine] { return engine.port_lost().has_value(); });
    } else {
      ping(engine, IBX_TRY(address_.resolve(context, engine, fabric_.config(), words_[0])).endpoint, context);
    }
    if (const auto& why = engine.port_lost()) return Failed(*why);
    return RunOutcome::healthy;
  }

 private:
  void ping(Engine& engine, const Endpoint& to, Context& context) const {
    bool stopped = false;
    const auto signals = context.loop.watch_signals({SIGINT, SIGTERM}, [&stopped](int) { stopped = true; });
    std::string last_failure;  // said once for each run of losses
    const TimePoint began = context.loop.now();
    const Pinger pinger(engine, to, options_, [&](const MadResult<Pong>& pong) {
      const std::string failure = pong ? "" : describe(pong.error());
      if (std::exchange(last_failure, failure) != failure && !pong) {
        const bool is_silent = pong.error().kind != MadFailure::Kind::local;
        context.report(
            fmt::format("LID {}: {}{}", raw(to.lid), failure, is_silent ? "; 'ibping -S' must run there" : ""));
      }
      if (!pong || flood_) return;
      context.out.print("Pong from {} (Lid {}): time {} ms\n", without_controls(pong->host), raw(to.lid),
                        in_milliseconds(pong->round_trip));
      if (!context.out.flush()) stopped = true;
    });
    context.loop.run_until([&] { return stopped || pinger.finished(); });
    write_summary(pinger.tally(), to.lid, context.loop.now() - began, context.out);
  }

  FabricOptions fabric_;
  AddressOptions address_{Reach::lid};
  std::vector<std::string> words_;
  PingOptions options_;
  bool flood_ = false;
  bool server_ = false;
};

}  // namespace

extern const Applet applet{
    "ibping",       "", "Ping a host over InfiniBand, or answer pings", stock_statuses, make_command<Ibping>,
    Links::optional};

}  // namespace ibx::applets::ibping
