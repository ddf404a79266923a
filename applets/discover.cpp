#include <algorithm>

#include "applets/common/fabric_options.h"
#include "applets/discover/progress_line.h"
#include "applets/discover/report.h"
#include "formats/cache.h"

namespace ibx::applets::discover {
namespace {

constexpr int exit_incomplete = 1;
constexpr int exit_failure = 255;  // the stock tool's

class DiscoverCommand : public Command {
 public:
  void declare(CommandLine& line) override {
    options_.declare(line);
    fabric_options_.declare(line);
  }

  Result<int> run(Context& context) override {
    IBX_TRY(options_.check());
    Report report{options_, load_names(context)};
    report.asked_for_fdr10 = fabric_options_.config().ask_for_fdr10;
    if (!options_.diff_cache.empty()) report.earlier = IBX_TRY(read_cache_file(options_.diff_cache)).graph;
    report.fabrics = IBX_TRY(report.is_live() ? discover_fabrics(context) : load_cache());

    if (std::ranges::all_of(report.fabrics, [](const Fabric& fabric) { return fabric.found.graph.size() == 0; })) {
      report.explain_failures(context);
      return fail("found nothing, because the local node did not answer");
    }
    incomplete_ |= fabric_options_.passed_over_a_port() ||
                   std::ranges::any_of(report.fabrics, [](const Fabric& each) { return !each.found.failures.empty(); });
    const Result<> printed = print(context, report);
    // Last, so that on a terminal the failures do not scroll away.
    if (fabric_options_.verbosity() > 0) report.explain_cost(context);
    report.explain_failures(context);
    if (!printed) return Failed(printed.error());
    if (!options_.save_cache.empty()) IBX_TRY(save_cache(context, report));
    return status();
  }

  [[nodiscard]] std::optional<int> status_after_missed_port() const override { return status(); }

 private:
  [[nodiscard]] int status() const { return options_.strict && incomplete_ ? exit_incomplete : exit_success; }

  // The file may be the only record of the fabric as it should be.
  [[nodiscard]] Result<> save(const Context& context, const Report& report, const std::string& path,
                              std::string_view content) const {
    if (!holds_data(path)) return replace_file(path, content);
    if (options_.strict && incomplete_) {
      context.report(fmt::format("{} is left as it was, because the result is incomplete", path));
      return {};
    }
    if (std::ranges::all_of(report.fabrics, [](const Fabric& each) { return each.found.graph.links().empty(); })) {
      return fail("{} is left as it was, because no cable was found", path);
    }
    return replace_file(path, content);
  }

  // As with the stock tool, a broken map does not stand between an operator and the fabric.
  NodeNameMap load_names(const Context& context) {
    auto names = NodeNameMap::load(options_.name_map);
    if (names) return *std::move(names);
    context.report("going on without the node name map: " + names.error().message);
    incomplete_ = true;
    return {};
  }

  Result<std::vector<Connection>> open(const Context& context) {
    if (options_.max_smps) fabric_options_.engine_options().max_smps = *options_.max_smps;
    if (options_.save_cache.empty() && options_.diff_cache.empty()) return fabric_options_.open(context);
    std::vector<Connection> one;
    std::vector<Connection> opened = IBX_TRY(fabric_options_.open(context));
    one.push_back(IBX_TRY(
        only_fabric(std::move(opened), options_.save_cache.empty() ? "compare with a cache" : "write a cache")));
    return one;
  }

  Result<std::vector<Fabric>> discover_fabrics(const Context& context) {
    const auto connections = IBX_TRY(open(context));
    ProgressLine progress(context);
    auto found = discover_all(engines_of(connections),
                              {.ask_for_fdr10 = fabric_options_.config().ask_for_fdr10,
                               .on_progress = [&progress](const DiscoveryProgress&) { progress.count_node(); }});
    std::vector<Fabric> fabrics;
    for (size_t index = 0; index < found.size(); ++index) {
      // What was found by then is an arbitrary part, which must not pass for the fabric or replace a cache.
      if (const auto& lost = connections[index].engine->port_lost()) return Failed(*lost);
      fabrics.push_back({connections[index].via, std::move(found[index])});
    }
    return fabrics;
  }

  [[nodiscard]] Result<std::vector<Fabric>> load_cache() const {
    CachedFabric cached = IBX_TRY(read_cache_file(options_.load_cache));
    std::vector<Fabric> fabrics;
    fabrics.push_back({options_.load_cache, {.graph = std::move(cached.graph), .max_hops = cached.max_hops}});
    return fabrics;
  }

  [[nodiscard]] Result<> save_cache(const Context& context, const Report& report) const {
    const Fabric& fabric = report.fabrics.front();
    return save(context, report, options_.save_cache,
                IBX_TRY(encode_cache(fabric.found.graph, report.max_hops(fabric))));
  }

  Result<> print(const Context& context, const Report& report) {
    if (options_.show_walk) report.write_walks(context.out);
    const bool to_file = !options_.output_file.empty();
    Output collected;
    const auto warnings = report.write(to_file ? collected : context.out);
    // The stock tool prints the ports report on stdout even when it is given a file.
    if (options_.ports_report) context.out.write(collected.text());
    IBX_TRY(context.out.flush());
    for (const std::string& warning : warnings) context.report(warning);
    incomplete_ |= !warnings.empty();
    return to_file ? save(context, report, options_.output_file.front(), collected.text()) : Result<>();
  }

  Options options_;
  FabricOptions fabric_options_;
  bool incomplete_ = false;
};

}  // namespace

extern const Applet applet{
    "discover",  "ibnetdiscover", "Find every node and cable of a fabric", exit_failure, make_command<DiscoverCommand>,
    OwnLink::yes};

}  // namespace ibx::applets::discover
