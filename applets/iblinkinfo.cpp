#include <algorithm>

#include "applets/common/only_option.h"
#include "applets/common/scan_options.h"
#include "formats/fabric_file.h"
#include "formats/stock/link_list.h"
#include "model/analysis/neighbourhood.h"
#include "report/failures.h"
#include "report/listings/graph_json.h"
#include "resolve/address_text.h"

namespace ibx::applets::iblinkinfo {
namespace {

class Iblinkinfo final : public Command {
 public:
  void declare(CommandLine& line) override {
    scan_.declare(line, "-S,-G,--switch,--port-guid", source_);
    only_.declare(line, "List");
    line.flag("-a,--all", "With -S, -G or -D, list the nodes around that one too", all_);
    line.number("-n,--hops", "COUNT", "Go only so many cables from that node, or from the local one", hops_);
    line.flag("-d,--down", "List only ports that are Down", choice_.down_only);
    line.flag("-l,--line", "Name both ends on each line", style_.one_line);
    line.flag("-p,--additional", "Add each port's HOQLife and VLStallCount", style_.with_settings);
    line.flag("--switches-only", "List only switches", [this] { choice_.type = NodeType::switch_node; });
    line.flag("--cas-only", "List only adapters", [this] { choice_.type = NodeType::adapter; });
    line.stock_file_name("--diff", "List only what has changed since this cache was saved", diff_file_);
    line.option("--diffcheck", "KEYS", "What --diff compares: any of port,state,lid,nodedesc (default: the first two)",
                [this](std::string_view keys) {
                  return LinkDiffChecks::parse(keys).map([this](LinkDiffChecks checks) { checks_ = checks; });
                });
    line.stock_file_name("--filterdownports", "Leave out ports that are Down in this cache too", down_file_);
    line.option("-s,--sm_port", "LID", "With --source sa, ask the SM that has this LID", [this](std::string_view text) {
      return parse_unicast_lid(text).map([this](Lid lid) { source_.discovery_options().sa.sm_lid = lid; });
    });
    source_.declare(line);
    line.example("", "List every port of the fabric with its link");
    line.example("--via sim -S leaf2", "List one switch of the demonstration fabric");
    line.example("--switches-only -l | grep 'Could be'", "Find links that run below what both ends support");
  }

  Result<Ending> run(Context& context) override {
    if (source_.json() && !diff_file_.empty()) return usage_error("--diff prints text; it does not go with --json");
    if (only_.is_given() && (scan_.chooses_node() || all_ || hops_ != 0)) {
      return usage_error("--only does not go with -S, -G, -D, -a or -n");
    }
    if (!scan_.cache().empty()) IBX_TRY(source_.use_file("--load-cache", scan_.cache()));
    const std::optional<Graph> before = IBX_TRY(graph_in(context, diff_file_));
    const std::optional<Graph> known_down = IBX_TRY(graph_in(context, down_file_));
    if (known_down) choice_.known_down = &*known_down;
    const NodeNameMap& names = source_.names(context);
    std::vector<Snapshot> fabrics = IBX_TRY(source_.locate(context, question()));
    IBX_TRY(source_.require_nodes(context, fabrics));
    IBX_TRY(narrow(context, fabrics));

    const LinkListWriter writer(context.out, names, choice_, style_);
    source_.print(
        context, fabrics,
        [&](size_t i) {
          if (before) return writer.write_diff(*before, fabrics[i].graph(), checks_);
          writer.write(fabrics[i].graph());
        },
        [&](JsonWriter& json, size_t i) {
          write_json_ports(json, fabrics[i].graph(), choice_, names);
          write_json_failures(json, fabrics[i], names);
        });
    source_.report_failures(context, fabrics);
    return RunOutcome::healthy;
  }

 private:
  static Result<std::optional<Graph>> graph_in(const Context& context, const std::string& path) {
    if (path.empty()) return std::nullopt;
    FabricFile file = IBX_TRY(read_fabric_file(path, {}));
    for (const std::string& warning : file.warnings) context.report(warning);
    if (file.fabrics.size() > 1) return fail("{}: it holds several fabrics, and only one can be compared", path);
    return std::move(file.fabrics.front().topology.graph);
  }

  [[nodiscard]] Question question() const {
    if (only_.is_given()) return only_.question();
    return all_ || hops_ > 1 ? Question() : scan_.question();
  }

  // Leaves the fabrics that have the chosen nodes, and of those what lies within reach.
  Result<> narrow(const Context& context, std::vector<Snapshot>& fabrics) {
    if (only_.is_given()) {
      choice_.nodes = IBX_TRY(only_.choose(context, source_, fabrics));
      return {};
    }
    if (!scan_.chooses_node()) {
      for (Snapshot& fabric : fabrics) {
        if (hops_ == 0 || fabric.graph().size() == 0) continue;
        fabric.topology = neighbourhood_of(fabric.topology, fabric.graph().origin(), hops_);
      }
      return {};
    }
    const auto found = IBX_TRY(scan_.find(context, fabrics, source_.names(context)));
    if (!found) return {};
    Snapshot& fabric = fabrics.front();
    if (!all_) choice_.nodes = found->choice;
    if (!all_ && hops_ <= 1 && std::holds_alternative<NodeName>(scan_.address())) {
      found->choice.drop_other_failures(fabric.topology, found->may_lack_adapters);
    } else if (found->ports.size() > 1) {
      return usage_error("-a and -n start from one node, and that host has {} adapters", found->ports.size());
    } else if (scan_.cache().empty()) {  // the stock tool takes all of a cache, whatever -n says
      fabric.topology = neighbourhood_of(fabric.topology, found->ports.front().ref(), std::max(hops_, 1U));
    }
    return {};
  }

  FabricSource source_;
  ScanOptions scan_;
  OnlyOption only_;
  LinkChoice choice_;
  LinkListStyle style_;
  LinkDiffChecks checks_;
  std::string diff_file_, down_file_;
  unsigned hops_ = 0;
  bool all_ = false;
};

}  // namespace

extern const Applet applet{
    "iblinkinfo",   "", "List every port with its link, rate and state", plain_statuses, make_command<Iblinkinfo>,
    Links::optional};

}  // namespace ibx::applets::iblinkinfo
