#include <algorithm>

#include "applets/common/hardware_options.h"
#include "applets/common/named_node.h"
#include "applets/common/only_option.h"
#include "applets/common/progress.h"
#include "base/text.h"
#include "report/failures.h"
#include "report/listings/cable_report.h"

namespace ibx::applets::cables {
namespace {

class CablesCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.seconds("--interval", "Look twice, so far apart, and give the error rates in between", interval_);
    only_.declare(line, "List the cables of");
    listing_.declare(line);
    line.flag("--csv", "Print an inventory for a spreadsheet", csv_);
    line.number("-o,--outstanding", "COUNT", "Ask at most so many nodes at once (default: 64)",
                source_.ports().engine_options().max_gmps, 1);
    declare_limits(line, "--limit", limits_);
    source_.declare_vs_keys(line);
    source_.declare(line);
    line.operands("[NODE [PORT]]", "Only the cables of this node or host, or all that is known of one of them",
                  operands_, 0, 2);
    line.example("", "List the cables, the worst first");
    line.example("--via sim leaf2 9", "See the demonstration's fading cable in detail");
    line.example("--interval 300", "Give the error rates of the next five minutes");
    line.example("--csv > cables.csv", "Save the vendor, part and serial number of every module");
    line.notes("It only reads, with NVIDIA's vendor class. It has run only against imitations of NVIDIA's firmware.");
    line.notes("Exit status: 0 read, 1 nothing was read, 2 usage, 3 something could not be read.");
  }

  Result<Ending> run(Context& context) override {
    if (csv_ && source_.json()) return usage_error("give either --csv or --json, not both");
    if (interval_) IBX_TRY(source_.require_live("--interval"));
    if (only_.is_given() && !operands_.empty()) return usage_error("give either a node or --only, not both");
    std::vector<Snapshot> fabrics = IBX_TRY(find_cables(context));
    std::vector<Snapshot> earlier;
    if (interval_) {
      IBX_TRY(read(context, fabrics, {.error_rates = true}));
      earlier = fabrics;
      wait_for_interval(context, *interval_);
    }
    IBX_TRY(read(context, fabrics, all_parts));
    std::vector<CableReport> reports;
    for (size_t i = 0; i < fabrics.size(); ++i) {
      reports.emplace_back(fabrics[i], interval_ ? &earlier[i] : nullptr, limits_, source_.names(context), choice_);
    }
    print(context, fabrics, reports);
    report_unsupported(source_, context, fabrics);
    source_.report_failures(context, fabrics);
    const bool has_cables = std::ranges::any_of(reports, [](const auto& each) { return !each.cables().empty(); });
    if (!has_cables) context.report("no cable was read");
    return hardware_outcome(fabrics, has_cables);
  }

 private:
  static constexpr HardwareParts all_parts{.error_rates = true, .modules = true};

  // The fabrics that have the chosen cables.
  Result<std::vector<Snapshot>> find_cables(const Context& context) {
    Question question = only_.question();
    if (!operands_.empty()) question.addresses = {IBX_TRY(parse_address(operands_.front()))};
    if (operands_.size() > 1) question.port = parse_number<PortNumber>(operands_.back(), 10).value_or(0);
    std::vector<Snapshot> fabrics = IBX_TRY(source_.is_live() ? source_.locate(context, question)
                                                              : take_with_hardware(source_, context, all_parts));
    if (only_.is_given()) choice_.nodes = IBX_TRY(only_.choose(context, source_, fabrics));
    if (!operands_.empty()) IBX_TRY(choose_named(context, fabrics, question));
    return fabrics;
  }

  Result<> choose_named(const Context& context, std::vector<Snapshot>& fabrics, const Question& question) {
    const auto named = find_named_nodes(fabrics, question.addresses.front(), source_.names(context));
    if (!named) {
      source_.report_failures(context, fabrics);  // the node may be one that discovery could not reach
      return Failed(named.error());
    }
    choice_ = {named->choice, question.port};
    Topology& topology = fabrics.front().topology;
    for (const EndPort& port : named->ports) {
      const PortNumber count = topology.graph.node(port.node).port_count();
      if (!question.port && named->ports.size() == 1 && count == 1) choice_.port = 1;
      if (question.port == 0 || question.port > count) {
        return usage_error("'{}' is not a port of {}, which has 1 to {}", operands_.back(), operands_.front(), count);
      }
    }
    named->choice.drop_other_failures(topology, named->may_lack_adapters);
    const auto is_at_other_port = [&](const Failure& failure) {
      return question.port && failure.behind && failure.behind->node == named->ports.front().node &&
             failure.behind->port != question.port;
    };
    std::erase_if(topology.failures, is_at_other_port);
    return {};
  }

  Result<> read(const Context& context, std::span<Snapshot> fabrics, const HardwareParts& parts) {
    ReadScope scope{.port_details = parts.modules && choice_.port};
    if (!choice_.nodes.takes_all()) scope.ports = [this](const Graph& graph) { return choice_.ends_in(graph); };
    return source_.add(context, fabrics, {.hardware = parts, .scope = scope});
  }

  void print(const Context& context, std::span<const Snapshot> fabrics, std::span<const CableReport> reports) {
    if (csv_) {
      CableReport::write_csv_titles(context.out);
      for (const CableReport& report : reports) report.write_csv_rows(context.out);
      return;
    }
    source_.print(
        context, fabrics,
        [&](size_t i) {
          if (choice_.port) return reports[i].write_details(context.out);
          reports[i].write_table(context.out, listing_.most_untroubled(context));
        },
        [&](JsonWriter& json, size_t i) {
          reports[i].write_json(json);
          write_json_unsupported(json, fabrics[i], source_.names(context));
          write_json_failures(json, fabrics[i], source_.names(context));
        });
  }

  std::vector<std::string> operands_;
  OnlyOption only_;
  CableChoice choice_;
  AllRowsOption listing_;
  std::optional<Duration> interval_;
  bool csv_ = false;
  HardwareLimits limits_;
  FabricSource source_;
};

}  // namespace

extern const Applet applet{"cables",
                           "",
                           "List the error rates and modules of NVIDIA's links, the worst first",
                           reading_statuses,
                           make_command<CablesCommand>,
                           Links::none,
                           HelpGroup::faults};

}  // namespace ibx::applets::cables
