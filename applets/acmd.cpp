#include <csignal>

#include "acm/service/daemon.h"
#include "acm/service/process.h"
#include "acm/service/run_files.h"
#include "applets/acmd/host_ports.h"
#include "applets/acmd/log_file.h"
#include "applets/common/fabric_options.h"

namespace ibx::applets::acmd {
namespace {

constexpr const char* background_log = "/var/log/ibacm.log";
constexpr Duration longest_time_to_leave = std::chrono::milliseconds(500);

class Acmd final : public Command {
 public:
  void declare(CommandLine& line) override {
    const auto into = [](std::optional<std::string>& file) {
      return [&file](std::string_view path) {
        file = path;
        return Result<>();
      };
    };
    line.flag("-D,--daemon", "Run in the background (the default)", [this] { foreground_ = false; });
    line.flag("-P,--foreground", "Run in the foreground, and log to stderr", foreground_);
    line.flag("--systemd", "As -P, with a unix socket whatever server_mode says", systemd_);
    line.option("-A,--addresses", "FILE", "This host's names (default: /etc/rdma/ibacm_addr.cfg, if it exists)",
                into(files_.addresses));
    line.option("-O,--options", "FILE", "Options (default: /etc/rdma/ibacm_opts.cfg, if it exists)",
                into(files_.options));
    line.option("--run-dir", "FOLDER", "Keep the socket and lock here, where programs and the kernel do not look",
                run_folder_);
    via_.declare(line);
    line.example("", "Serve every InfiniBand port, in the background");
    line.example("-P --via mlx5_0:1", "Serve one port, and watch the log");
    line.example("-P --via sim --run-dir /tmp",
                 "Try it without hardware or root; ask with ibx acme -S /tmp/ibacm.sock");
    line.notes("SIGHUP reloads the files and keeps every connection. 'ibx acme -O' writes a file of all the options.");
  }

  Result<Ending> run(Context& context) override {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    LogFile log_file(context);
    acm::Log log([&log_file](std::string_view message) { log_file.write(message); });
    acm::InheritedSockets inherited = IBX_TRY(acm::take_inherited_sockets());
    acm::Warnings warnings;
    acm::Config config = IBX_TRY(load_config(warnings));

    acm::RunFiles run_files(run_folder_);
    IBX_TRY(run_files.lock(config.options.server));
    IBX_TRY(start_logging(config.options, log_file, log));
    for (const std::string& warning : warnings) log.notice("{}", warning);
    acm::PortSource ports = IBX_TRY(host_ports(context.loop, via_.values(), log));

    std::optional<acm::Detached> detached;
    if (in_background()) detached = IBX_TRY(acm::Detached::start());
    IBX_TRY(run_files.write_process_id());
    acm::Daemon::Sockets sockets{IBX_TRY(run_files.listen(config.options.server, std::move(inherited.listener))),
                                 std::move(inherited.netlink), run_folder_ == acm::default_run_folder};
    const auto daemon =
        IBX_TRY(acm::Daemon::start(context.loop, std::move(config), std::move(ports), std::move(sockets), log));
    IBX_TRY(acm::drop_capabilities());

    bool stopped = false;
    const auto signals = context.loop.watch_signals({SIGHUP, SIGINT, SIGTERM}, [&](int signal) {
      if (signal != SIGHUP) {
        stopped = true;
      } else if (const Result<> reloaded = reload(daemon->service(), log_file, log); !reloaded) {
        log.notice("keeping the old settings: {}", reloaded.error().message);
      }
    });
    log.notice("listening on {}", run_files.place());
    acm::notify_service_manager("READY=1");
    if (detached) detached->started();
    context.loop.run_until([&stopped] { return stopped; });

    log.notice("stopping");
    leave(context.loop, daemon->service());
    return RunOutcome::healthy;
  }

 private:
  [[nodiscard]] bool in_background() const { return !foreground_ && !systemd_; }

  static void leave(EventLoop& loop, acm::Service& service) {
    service.leave();
    bool is_late = false;
    Timer limit(loop);
    limit.start_after(longest_time_to_leave, [&is_late] { is_late = true; });
    loop.run_until([&] { return is_late || service.has_left(); });
  }

  Result<acm::Config> load_config(acm::Warnings& warnings) const {
    Result<acm::Config> config = acm::load_config(files_, warnings);
    if (config && systemd_) config->options.server.mode = acm::ServerMode::unix_socket;
    return config;
  }

  Result<> start_logging(const acm::Options& options, LogFile& file, acm::Log& log) const {
    log.set_level(options.log_level);
    if (!options.log_file.empty()) return file.open(options.log_file);
    if (!in_background()) return file.open("stderr");
    return file.open(run_folder_ == acm::default_run_folder ? background_log : run_folder_ + "/ibacm.log");
  }

  Result<> reload(acm::Service& service, LogFile& log_file, acm::Log& log) const {
    acm::Warnings warnings;
    acm::Config config = IBX_TRY(load_config(warnings));
    if (const Result<> opened = start_logging(config.options, log_file, log); !opened) {
      warnings.push_back(opened.error().message);
    }
    if (std::exchange(config.options.server, service.options().server) != service.options().server) {
      warnings.emplace_back("the options for the socket and the lock file take effect at the next start");
    }
    if (std::exchange(config.options.sa_key, service.options().sa_key) != service.options().sa_key) {
      warnings.emplace_back("the new sa_key takes effect at the next start");
    }
    for (const std::string& warning : warnings) log.notice("{}", warning);
    service.reconfigure(std::move(config));
    log.notice("reloaded");
    return {};
  }

  bool foreground_ = false;
  bool systemd_ = false;
  acm::ConfigFiles files_;
  std::string run_folder_{acm::default_run_folder};
  ViaOption via_;
};

}  // namespace

extern const Applet applet{
    "acmd",          "ibacm",         "Resolve and cache paths for RDMA programs", stock_statuses, make_command<Acmd>,
    Links::required, HelpGroup::paths};

}  // namespace ibx::applets::acmd
