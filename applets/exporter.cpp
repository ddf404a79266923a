#include <malloc.h>

#include <csignal>
#include <list>

#include "applets/common/fabric_options.h"
#include "exporter/collector.h"
#include "exporter/http_server.h"

namespace ibx::applets::exporter {
namespace {

constexpr int exit_failed = 1;
constexpr int smallest_returned_block = 128 << 10;

class Exporter final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.option("--listen", "ADDRESS:PORT", "where to serve /metrics (default: 127.0.0.1:9315)",
                [this](std::string_view text) -> Result<> {
                  listen_ = IBX_TRY(parse_listen_address(text));
                  return {};
                });
    line.flag("--once", "sweep once, print the metrics and exit", once_);
    line.option("--textfile", "FILE", "as --once, but replace FILE in one step",
                [this](std::string_view path) -> Result<> {
                  if (path.empty()) return usage_error("the file name is empty");
                  textfile_ = path;
                  once_ = true;
                  return {};
                });
    line.seconds("--interval", "time between sweeps (default: 15)", interval_);
    line.seconds("--rediscover", "time between discoveries while nothing changes (default: 300)", rediscover_);
    line.flag("--error-details", "also read the causes of receive errors",
              [this] { options_.watch.wanted = standard_counters | error_detail_counters; });
    line.option("--node-name-map", "FILE", "names for nodes, by GUID", name_map_);
    fabric_.declare(line);
    line.example("--via all --listen :9315", "serve every fabric of this host to the network");
    line.example("--textfile /var/lib/prometheus/node-exporter/ibx.prom", "feed node_exporter from cron");
    line.example("--via sim --once", "see the metrics without hardware");
  }

  Result<int> run(Context& context) override {
    if (once_ && (listen_ || interval_ || rediscover_)) {
      return usage_error("--once and --textfile sweep once, so --listen, --interval and --rediscover do not apply");
    }
    IBX_TRY(complete_options(context));
    for (Connection& connection : IBX_TRY(fabric_.open(context))) {
      collectors_.emplace_back(std::move(connection), options_);
    }
    for (const std::string& via : fabric_.missed_ports()) {
      collectors_.emplace_back(context.loop, via, fabric_.final_engine_options(), options_);
    }
    Result<int> status = once_ ? sweep_once(context) : serve(context);
    collectors_.clear();
    return status;
  }

  // A missed port has a collector of its own, which tries it again and says whether it is up.
  [[nodiscard]] std::optional<int> status_after_missed_port() const override { return exit_success; }

 private:
  void reload_names(const Context& context) {
    auto names = NodeNameMap::load(name_map_);
    if (!names) return context.report("keeping the old node names: " + names.error().message);
    options_.names = *std::move(names);
    context.report("read the node name map again");
  }

  Result<> complete_options(Context& context) {
    options_.names = IBX_TRY(NodeNameMap::load(name_map_));
    options_.interval = interval_.value_or(options_.interval);
    options_.watch.rediscover_every = rediscover_.value_or(options_.watch.rediscover_every);
    options_.watch.ask_for_fdr10 = fabric_.config().ask_for_fdr10;
    options_.log = [&context](std::string_view message) { context.report(message); };
    options_.reconnect = [this, &context](const std::string& via, const EngineOptions& engine) {
      return fabric_.reopen(context.loop, via, engine);
    };
    return {};
  }

  [[nodiscard]] MetricsPage page() const {
    std::vector<MetricFamilies> sources;
    for (const Collector& collector : collectors_) collector.add_metrics_to(sources);
    return MetricsPage(std::move(sources));
  }

  Result<int> sweep_once(Context& context) {
    const auto all = [this](const auto& holds) { return std::all_of(collectors_.begin(), collectors_.end(), holds); };
    for (Collector& collector : collectors_) collector.stop_after_this_sweep();
    context.loop.run_until([&] { return all([](const Collector& one) { return one.sweeps() != 0; }); });

    const MetricsPage metrics = page();
    if (textfile_.empty()) {
      for (const std::string_view piece : metrics.pieces()) context.out.write(piece);
    } else {
      IBX_TRY(replace_file(textfile_, metrics.text()));
    }
    return all([](const Collector& one) { return one.up(); }) ? exit_success : exit_failed;
  }

  Result<int> serve(Context& context) {
    // Left to itself, malloc learns to keep large blocks, and a page that a slow scrape held would stay resident.
    mallopt(M_MMAP_THRESHOLD, smallest_returned_block);
    bool stopped = false;
    const auto signals = context.loop.watch_signals({SIGINT, SIGTERM, SIGHUP}, [&](int signal) {
      if (signal == SIGHUP) return reload_names(context);
      stopped = true;
    });
    const std::unique_ptr<MetricsServer> server =
        IBX_TRY(MetricsServer::listen(context.loop, listen_.value_or(ListenAddress{}), [this] { return page(); }));
    context.report(fmt::format("serving http://{}/metrics", to_string(server->address())));
    context.loop.run_until([&] { return stopped; });
    return exit_success;
  }

  FabricOptions fabric_;
  std::optional<ListenAddress> listen_;
  bool once_ = false;
  std::string textfile_, name_map_;
  std::optional<Duration> interval_, rediscover_;
  CollectorOptions options_;
  std::list<Collector> collectors_;
};

}  // namespace

extern const Applet applet{"exporter", "", "Serve every port's counters to Prometheus", exit_failed,
                           make_command<Exporter>};

}  // namespace ibx::applets::exporter
