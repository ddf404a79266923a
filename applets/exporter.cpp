#include <malloc.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <list>

#include "applets/common/criteria_options.h"
#include "applets/common/output_files.h"
#include "applets/common/state_use.h"
#include "base/text.h"
#include "exporter/collector_set.h"
#include "exporter/hardware_metrics.h"
#include "exporter/http_server.h"

namespace ibx::applets::exporter {
namespace {

constexpr double default_history_megabytes = 64, least_history_megabytes = 0.1, most_history_megabytes = 1e6;
// From cron, runs that are no further apart count as watching.
constexpr Duration longest_gap_between_runs = std::chrono::minutes(6);
// One that waits for hung nodes, twice over.
constexpr Duration longest_usual_sweep = std::chrono::seconds(10);
constexpr int smallest_returned_block = 128 << 10;

class Exporter final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.option("--listen", "ADDRESS:PORT", "Where to serve /metrics (default: 127.0.0.1:9315)",
                [this](std::string_view text) -> Result<> {
                  listen_ = IBX_TRY(parse_listen_address(text));
                  return {};
                });
    line.flag("--once", "Sweep once, print the metrics and exit", once_);
    line.file_name("--textfile", "As --once, but replace FILE in one step", textfile_);
    line.seconds("--interval", "Time between sweeps (default: 15)", interval_);
    line.seconds("--rediscover", "Time between discoveries while nothing changes (default: 300)", rediscover_);
    line.flag("--error-details", "Also read the causes of receive errors and of discards",
              [this] { parts_.counters = standard_counters | error_detail_counters | discard_detail_counters; });
    line.flag("--cables", "Also read error rates and modules, with NVIDIA's vendor class",
              [this] { hardware_.error_rates = hardware_.modules = true; });
    line.flag("--sensors", "Also read switches' temperatures, fans and power supplies, likewise", hardware_.sensors);
    line.seconds("--hardware-interval", "Time between readings of cables and sensors (default: 300)",
                 hardware_interval_);
    line.option("--history-size", "MB", "The most that the history may take (default: 64); 0 keeps and uses no state",
                [this](std::string_view text) -> Result<> {
                  history_megabytes_ = parse_decimal(text).value_or(-1);
                  const bool fits =
                      history_megabytes_ >= least_history_megabytes && history_megabytes_ <= most_history_megabytes;
                  if (fits || history_megabytes_ == 0) return {};
                  return usage_error("'{}' is not 0, or from {} to {}", text, least_history_megabytes,
                                     most_history_megabytes);
                });
    output_.declare(line);
    line.explain("--force", "With --textfile, replace FILE even if it does not hold such metrics");
    source_.declare_vs_keys(line);
    source_.declare(line, {.json = false});
    line.example("--via all --listen :9315", "Serve every fabric of this host to the network");
    line.example("--textfile /var/lib/prometheus/node-exporter/ibx.prom", "Feed node_exporter from cron");
    line.example("--via sim --once", "See the metrics without hardware");
  }

  Result<Ending> run(Context& context) override {
    once_ = once_ || !textfile_.empty();
    if (!once_) IBX_TRY(source_.require_live("serving without --once or --textfile"));
    if (once_ && (listen_ || interval_ || rediscover_)) {
      return usage_error("--once and --textfile sweep once, so --listen, --interval and --rediscover do not apply");
    }
    if (hardware_interval_ && (once_ || !hardware_.any())) {
      return usage_error("--hardware-interval applies only to serving with --cables or --sensors");
    }
    // Left to itself, malloc learns to keep large blocks, and metrics that have been dropped would stay resident.
    mallopt(M_MMAP_THRESHOLD, smallest_returned_block);
    complete_options(context);
    if (!source_.is_live()) return convert_file(context);
    FabricOptions& ports = source_.ports();
    ports.port_needs().waits = true;
    const Result<std::span<Connection>> connections = source_.connections(context);
    if (!connections) return fail_without_port(context, connections.error());
    CollectorSet collectors(context.loop, *connections, ports.missed_ports(), ports.final_engine_options(), options_);
    collectors_ = &collectors;
    return once_ ? sweep_once(context, collectors) : serve(context, collectors);
  }

  // A missed port has a collector of its own, which tries it again and says whether it is up.
  [[nodiscard]] bool accounts_for_missed_ports() const override { return true; }

 private:
  void reload_names(const Context& context) {
    auto names = NodeNameMap::load(source_.name_map_path());
    if (!names) return context.report("keeping the old node names: " + names.error().message);
    options_.criteria.names = *std::move(names);
    ++options_.criteria_version;
    context.report("read the node name map again");
  }

  // They only shape the count of findings, so a broken file does not stop the counters.
  void try_thresholds(const Context& context) {
    auto thresholds = load_thresholds(context);
    if (!thresholds) return context.report("going on with the default thresholds: " + thresholds.error().message);

    options_.criteria.thresholds = *std::move(thresholds);
  }

  void complete_options(Context& context) {
    options_.criteria.names = source_.names(context);
    try_thresholds(context);
    options_.interval = interval_.value_or(options_.interval);
    options_.watch = source_.watch_options(parts_).for_long_runs();
    options_.watch.rediscover_every = rediscover_.value_or(options_.watch.rediscover_every);
    if (hardware_.any()) {
      options_.slow_sweep = {
          {.hardware = hardware_}, hardware_interval_.value_or(std::chrono::minutes(5)), hardware_metrics};
    }
    options_.log = [&context](std::string_view message) { context.report(message); };
    const std::optional<std::string> folder = state_folder_for(source_);
    if (history_megabytes_ != 0 && (folder || !once_)) {
      const Duration patience = once_ ? longest_gap_between_runs : 3 * options_.interval + longest_usual_sweep;
      options_.recording = {folder, static_cast<size_t>(history_megabytes_ * 1e6), patience, !once_};
    }
    options_.reconnect = [this, &context](const std::string& via, const EngineOptions& engine) {
      return source_.ports().reopen(context.loop, via, engine);
    };
  }

  MetricsPage page_of(std::span<const FabricMetrics* const> fabrics, TimePoint now) const {
    std::vector<MetricFamilies> sources;
    if (collectors_ != nullptr && reads_all_ports(source_)) {
      sources.push_back(std::make_shared<std::vector<MetricFamily>>(1, collectors_->accepted_fabrics_reached()));
    }
    for (const FabricMetrics* fabric : fabrics) fabric->add_to(sources, now);
    return MetricsPage(std::move(sources));
  }

  Result<Ending> print(Context& context, std::span<const FabricMetrics* const> fabrics) const {
    MetricsPage metrics = page_of(fabrics, context.loop.now());
    if (textfile_.empty()) {
      for (auto piece = metrics.next_piece(); !piece.empty(); piece = metrics.next_piece()) context.out.write(piece);
    } else {
      IBX_TRY(output_.save(textfile_, FileKind::metrics, [&metrics] { return metrics.next_piece(); }));
    }
    return std::ranges::all_of(fabrics, &FabricMetrics::up) ? RunOutcome::healthy : RunOutcome::failed;
  }

  // The last run's file would go on saying that all is well.
  Result<Ending> fail_without_port(Context& context, const Error& why) const {
    if (textfile_.empty() || why.is_usage) return Failed(why);
    context.report(why.message);
    const std::vector<std::string> vias = source_.ports().named_ports();
    FabricMetrics unread(vias.empty() ? "default" : join(vias, ","), options_.interval, context.loop.now());
    unread.record(nullptr, options_.criteria, {}, context.loop.now(), {});
    return print(context, std::array<const FabricMetrics*, 1>{&unread});
  }

  Result<Ending> sweep_once(Context& context, CollectorSet& collectors) {
    if (collectors.metrics().empty()) {
      const std::vector<std::string> vias = IBX_TRY(source_.ports().vias());
      const auto chosen = choose_ports(vias);
      return fail_without_port(context, chosen ? Error{"no InfiniBand port has a link"} : chosen.error());
    }
    collectors.stop_after_this_sweep();
    context.loop.run_until([&collectors] { return collectors.have_all_swept(); });
    return print(context, collectors.metrics());
  }

  Result<Ending> convert_file(Context& context) {
    Parts wanted = parts_;
    wanted.hardware = hardware_;
    std::vector<Snapshot> snapshots = IBX_TRY(source_.take(context, wanted));
    const ibx::history::Recollection past = IBX_TRY(recall(context, source_, snapshots));
    std::list<FabricMetrics> fabrics;
    std::vector<const FabricMetrics*> all;
    for (Snapshot& snapshot : snapshots) {
      const TimePoint taken = context.loop.now() - (snapshot.time ? wall_clock() - *snapshot.time : Duration());
      const Duration took = snapshot.topology.elapsed + (snapshot.counters ? snapshot.counters->elapsed : Duration());
      fabrics.emplace_back(snapshot.via, options_.interval, taken)
          .record(&snapshot, options_.criteria, took, taken, {past.fabrics[all.size()].added_to({})});
      if (const auto& slow = options_.slow_sweep)
        fabrics.back().record_slow(slow->metrics(snapshot, options_.criteria.names));
      if (hardware_.any() && !snapshot.hardware) context.report("the file has no cables or sensors");
      all.push_back(&fabrics.back());
      snapshot.note_absent_counters();
    }
    source_.report_failures(context, snapshots);
    return print(context, all);
  }

  // At boot, ports come up in any order, so the one that is chosen at the start may not be the one that is meant.
  Result<> follow_ports(CollectorSet& collectors) {
    FabricOptions& ports = source_.ports();
    const std::vector<std::string> vias = IBX_TRY(ports.vias());
    const auto choose = [vias, needs = ports.port_needs()] {
      return choose_ports(vias, LocalPorts(), needs).value_or(std::vector<PortChoice>());
    };
    // The default port has a collector by now, or was passed over because it cannot be opened, as in a container.
    const std::vector<PortChoice> at_start = vias.empty() ? choose() : std::vector<PortChoice>();
    const std::string settled = at_start.empty() || collectors.metrics().empty() ? "" : at_start.front().via;
    const auto list_ports = [choose, settled] {
      std::vector<PortChoice> chosen = choose();
      std::erase_if(chosen, [&settled](const PortChoice& port) { return port.via == settled; });
      return chosen;
    };
    collectors.follow_ports(list_ports, ports.spare_ports());
    return {};
  }

  Result<Ending> serve(Context& context, CollectorSet& collectors) {
    IBX_TRY(follow_ports(collectors));
    bool stopped = false;
    const auto signals = context.loop.watch_signals({SIGINT, SIGTERM, SIGHUP}, [&](int signal) {
      if (signal == SIGHUP) return reload_names(context);
      stopped = true;
    });
    const std::unique_ptr<MetricsServer> server =
        IBX_TRY(MetricsServer::listen(context.loop, listen_.value_or(ListenAddress{}),
                                      [&] { return page_of(collectors.metrics(), context.loop.now()); }));
    context.report(fmt::format("serving http://{}/metrics", to_string(server->address())));
    options_.on_sweep = [&server] { server->prepare(); };
    context.loop.run_until([&] { return stopped; });
    options_.on_sweep = nullptr;
    return RunOutcome::healthy;
  }

  FabricSource source_;
  OutputFiles output_{source_};
  Parts parts_{.counters = standard_counters, .managers = true, .down_ports = true};
  std::optional<ListenAddress> listen_;
  bool once_ = false;
  std::string textfile_;
  std::optional<Duration> interval_, rediscover_, hardware_interval_;
  HardwareParts hardware_;
  double history_megabytes_ = default_history_megabytes;
  CollectorOptions options_;
  const CollectorSet* collectors_ = nullptr;  // while there are ports
};

}  // namespace

extern const Applet applet{"exporter",
                           "",
                           "Serve every port's counters to Prometheus",
                           plain_statuses,
                           make_command<Exporter>,
                           Links::none,
                           HelpGroup::inventory};

}  // namespace ibx::applets::exporter
