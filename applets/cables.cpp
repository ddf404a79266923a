#include <algorithm>

#include "applets/common/hardware_options.h"
#include "base/text.h"
#include "report/cable_report.h"
#include "report/failures.h"
#include "resolve/address_text.h"
#include "resolve/directory.h"

namespace ibx::applets::cables {
namespace {

Result<NodeIndex> find_node(const Graph& graph, std::string_view text, const NodeNameMap& names) {
  const TypedAddress address = IBX_TRY(parse_address(text));
  Lookup<EndPort> found = Directory(graph, names).find(address);
  return graph.find(IBX_TRY(found).node_guid).value_or(0);
}

// Both ends of the cable at a port or, for port 0, of each cable of the node, on all planes.
std::vector<PortRef> ends_at(const Graph& graph, PortRef at) {
  std::vector<PortRef> ends;
  const Cables cables(graph);
  const Node& node = graph.node(at.node);
  for (size_t number = 1; number < node.ports.size(); ++number) {
    const PortRef port{at.node, static_cast<PortNumber>(number)};
    if (at.port == 0 ? !node.is_linked(port.port) : port != at) continue;
    for (const PortRef plane : cables.socket_of(port)) {
      ends.push_back(plane);
      if (const auto peer = graph.port(plane).peer) ends.push_back(*peer);
    }
  }
  std::ranges::sort(ends);
  ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
  return ends;
}

class CablesCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.seconds("--interval", "Look twice, so far apart, and give the error rates in between", interval_);
    line.flag("--csv", "Print an inventory for a spreadsheet", csv_);
    line.number("-o,--outstanding", "COUNT", "Ask at most so many nodes at once (default: 64)",
                source_.ports().engine_options().max_gmps, 1);
    declare_limits(line, "--limit", limits_);
    source_.declare_vs_keys(line);
    source_.declare(line);
    line.operands("[NODE [PORT]]", "Only this node's cables, or all that is known of one of them", operands_, 0, 2);
    line.example("", "List every cable, the worst first");
    line.example("--via sim leaf2 9", "See the demonstration's fading cable in detail");
    line.example("--interval 300", "Give the error rates of the next five minutes");
    line.example("--csv > cables.csv", "Save the vendor, part and serial number of every module");
    line.notes("It only reads, with NVIDIA's vendor class. It has run only against imitations of NVIDIA's firmware.");
    line.notes("Exit status: 0 read, 1 nothing was read, 2 usage, 3 something could not be read.");
  }

  Result<int> run(Context& context) override {
    if (csv_ && source_.json()) return usage_error("give either --csv or --json, not both");
    if (interval_) IBX_TRY(source_.require_live("--interval"));
    std::vector<Snapshot> fabrics = IBX_TRY(look(context, {.error_rates = true, .modules = !interval_}));
    std::vector<Snapshot> earlier;
    if (interval_) {
      earlier = fabrics;
      context.loop.run_for(*interval_);
      for (size_t i = 0; i < fabrics.size(); ++i) {
        IBX_TRY(read_into(context, fabrics[i], named_ ? named_fabric_ : i, {.error_rates = true, .modules = true}));
      }
    }
    std::vector<CableReport> reports;
    for (size_t i = 0; i < fabrics.size(); ++i) {
      reports.emplace_back(fabrics[i], interval_ ? &earlier[i] : nullptr, limits_, source_.names(context));
      if (named_) reports.back().keep_only(*named_);
    }
    print(context, fabrics, reports);
    report_unsupported(source_, context, fabrics);
    source_.report_failures(context, fabrics);
    const bool has_cables = std::ranges::any_of(reports, [](const auto& each) { return !each.cables().empty(); });
    if (!has_cables) context.report("no cable was read");
    return hardware_exit_status(fabrics, has_cables);
  }

  [[nodiscard]] std::optional<int> status_after_missed_port() const override { return exit_hardware_incomplete; }

 private:
  // With a node named, it gives just the fabric that has it, and asks only the nodes at its cables.
  Result<std::vector<Snapshot>> look(const Context& context, const HardwareParts& parts) {
    if (operands_.empty()) return take_with_hardware(source_, context, parts);
    std::vector<Snapshot> fabrics =
        IBX_TRY(source_.is_live() ? source_.take(context, {}) : take_with_hardware(source_, context, parts));
    named_fabric_ = IBX_TRY(find_named(context, fabrics));
    Snapshot& fabric = fabrics[named_fabric_];
    fabric.topology.failures.clear();
    if (source_.is_live()) IBX_TRY(read_into(context, fabric, named_fabric_, parts));
    return std::vector{std::move(fabric)};
  }

  // `place` is that of the fabric's connection.
  Result<> read_into(const Context& context, Snapshot& fabric, size_t place, const HardwareParts& parts) {
    ReadScope scope;
    if (const std::optional<PortRef> named = named_) {
      scope = {[named](const Graph& graph) { return ends_at(graph, *named); }, parts.modules && named->port != 0};
    }
    Engine& engine = *IBX_TRY(source_.connections(context))[place].engine;
    add_to_snapshot(engine, fabric, source_.watch_options({.hardware = parts, .scope = scope}));
    return {};
  }

  // Gives the place of its fabric.
  Result<size_t> find_named(const Context& context, std::span<const Snapshot> fabrics) {
    std::vector<size_t> places;
    Result<NodeIndex> node = fail("no node was found");
    for (size_t i = 0; i < fabrics.size(); ++i) {
      const Result<NodeIndex> found = find_node(fabrics[i].graph(), operands_.front(), source_.names(context));
      if (found) places.push_back(i);
      if (found || i == 0) node = found;
    }
    // The node may be one that discovery could not reach.
    if (!node) source_.report_failures(context, fabrics);
    named_ = PortRef{IBX_TRY(node), 0};
    if (places.size() > 1) return usage_error("'{}' is on several fabrics; choose one with --via", operands_.front());
    const Node& own = fabrics[places.front()].graph().node(named_->node);
    if (operands_.size() == 1) {
      if (own.port_count() == 1) named_->port = 1;
      return places.front();
    }
    named_->port = parse_number<PortNumber>(operands_.back(), 10).value_or(0);
    if (named_->port != 0 && named_->port <= own.port_count()) return places.front();
    return usage_error("'{}' is not a port of {}, which has 1 to {}", operands_.back(), operands_.front(),
                       own.port_count());
  }

  void print(const Context& context, std::span<const Snapshot> fabrics, std::span<const CableReport> reports) {
    if (csv_) {
      CableReport::write_csv_titles(context.out);
      for (const CableReport& report : reports) report.write_csv_rows(context.out);
      return;
    }
    const bool in_detail = named_ && named_->port != 0;
    source_.print(
        context, fabrics,
        [&](size_t i) { in_detail ? reports[i].write_details(context.out) : reports[i].write_table(context.out); },
        [&](JsonWriter& json, size_t i) {
          reports[i].write_json(json);
          write_json_unsupported(json, fabrics[i], source_.names(context));
          write_json_failures(json, fabrics[i], source_.names(context));
        });
  }

  std::vector<std::string> operands_;
  std::optional<PortRef> named_;  // port 0 stands for all of a node's
  size_t named_fabric_ = 0;
  std::optional<Duration> interval_;
  bool csv_ = false;
  HardwareLimits limits_;
  FabricSource source_;
};

}  // namespace

extern const Applet applet{"cables", "", "List the error rates and modules of NVIDIA's links, the worst first",
                           exit_hardware_unread, make_command<CablesCommand>};

}  // namespace ibx::applets::cables
