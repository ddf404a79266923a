#include <algorithm>

#include "applets/common/output_files.h"
#include "applets/discover/report.h"
#include "formats/stock/cache.h"

namespace ibx::applets::discover {
namespace {

class DiscoverCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    options_.declare(line);
    output_.declare(line);
    source_.declare(line, {.json = false});
    line.explain("--verbose", "Say on stderr the route to each node, and what the walk cost");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(options_.check());
    output_.add_input(options_.load_cache);
    output_.add_input(options_.diff_cache);
    DiscoveryReport report{options_, source_.names(context)};
    if (!options_.diff_cache.empty()) report.earlier = IBX_TRY(read_cache_file(options_.diff_cache)).graph;
    report.fabrics = IBX_TRY(options_.load_cache.empty() ? take_fabrics(context) : load_cache());

    IBX_TRY(source_.require_nodes(context, report.fabrics));
    incomplete_ =
        context.missed_a_port || source_.name_map_error() || !std::ranges::all_of(report.fabrics, &Snapshot::complete);
    const Result<> printed = print(context, report);
    // Last, so that on a terminal the failures do not scroll away.
    if (source_.ports().verbosity() > 0) report.explain_cost(context);
    source_.report_failures(context, report.fabrics);
    if (!printed) return Failed(printed.error());
    if (!options_.save_cache.empty()) IBX_TRY(save_cache(context, report));
    return status();
  }

  [[nodiscard]] bool accounts_for_missed_ports() const override { return true; }

 private:
  [[nodiscard]] RunOutcome status() const {
    return options_.strict && incomplete_ ? RunOutcome::incomplete : RunOutcome::healthy;
  }

  [[nodiscard]] Result<> save(const Context& context, const DiscoveryReport& report, const std::string& path,
                              FileKind kind, std::string_view content) const {
    if (options_.strict && incomplete_ && holds_data(path)) {
      context.report(fmt::format("{} is left as it was, because the result is incomplete", path));
      return {};
    }
    return output_.save(context, path, kind, content, report.fabrics);
  }

  Result<std::vector<Snapshot>> take_fabrics(const Context& context) {
    if (options_.max_smps) source_.ports().engine_options().limit_smps(*options_.max_smps);
    std::vector<Snapshot> fabrics = IBX_TRY(source_.take(context, {}));
    if (options_.save_cache.empty() && options_.diff_cache.empty()) return fabrics;
    std::vector<std::string> vias(fabrics.size());
    std::ranges::transform(fabrics, vias.begin(), &Snapshot::via);
    IBX_TRY(check_one_fabric(vias, options_.save_cache.empty() ? "compare with a cache" : "write a cache"));
    return fabrics;
  }

  [[nodiscard]] Result<std::vector<Snapshot>> load_cache() {
    if (source_.discovery_options().source) return usage_error("give either --source or --load-cache, not both");
    if (!source_.is_live()) return usage_error("give either --from or --load-cache, not both");
    Topology cached = IBX_TRY(read_cache_file(options_.load_cache));
    std::vector<Snapshot> fabrics;
    fabrics.push_back({.via = options_.load_cache, .topology = std::move(cached)});
    return fabrics;
  }

  [[nodiscard]] Result<> save_cache(const Context& context, const DiscoveryReport& report) const {
    const Topology& topology = report.fabrics.front().topology;
    const std::string cache = IBX_TRY(encode_cache(topology.graph, stock_max_hops(topology)));
    return save(context, report, options_.save_cache, FileKind::cache, cache);
  }

  Result<> print(const Context& context, const DiscoveryReport& report) {
    if (options_.show_walk) report.write_walks(context.out);
    const bool to_file = !options_.output_file.empty();
    Output collected;
    const auto warnings = IBX_TRY(report.write(context, to_file ? collected : context.out));
    // The stock tool prints the ports report on stdout even when it is given a file.
    if (options_.ports_report) context.out.write(collected.text());
    IBX_TRY(context.out.flush());
    for (const std::string& warning : warnings) context.report(warning);
    incomplete_ |= !warnings.empty();
    if (!to_file) return {};
    return save(context, report, options_.output_file.front(), options_.output_kind(), collected.text());
  }

  Options options_;
  FabricSource source_;
  OutputFiles output_{source_};
  bool incomplete_ = false;
};

}  // namespace

extern const Applet applet{"discover",
                           "ibnetdiscover",
                           "Find every node and cable of a fabric",
                           {.incomplete = 1},
                           make_command<DiscoverCommand>,
                           Links::required,
                           HelpGroup::inventory};

}  // namespace ibx::applets::discover
