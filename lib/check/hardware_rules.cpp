#include "check/hardware_rules.h"

#include <algorithm>

#include "base/text.h"
#include "report/cable_report.h"
#include "report/failures.h"

namespace ibx::check {
namespace {

std::string cable_command(const FabricCheck& check, PortRef port) {
  return check.commands.ibx("cables", {to_string(check.graph.node(port.node).guid()), std::to_string(port.port)});
}

std::string module_label(const Module& module) {
  return without_controls(fmt::format("{} {}, serial {}", module.vendor, module.part, module.serial));
}

void report_cable(FabricCheck& check, const JudgedCable& cable) {
  const JudgedPort& worse = cable.ends.front();
  const Trouble& worst = worse.troubles.front();
  const Kind kind = worst.kind == Trouble::Kind::data_errors    ? Kind::high_error_rate
                    : worst.kind == Trouble::Kind::module_alarm ? Kind::module_alarm
                                                                : Kind::marginal_link;
  const bool is_optical = worse.module && !worse.module->rx_dbm.values.empty();
  const std::string_view remedy = worst.is_of_heat ? "see that air flows round the module"
                                  : kind == Kind::marginal_link
                                      ? "no data is lost yet, but reseat the cable when you can"
                                  : is_optical ? "clean and reseat the cable, and replace it if that does not help"
                                               : "reseat the cable, and replace it if that does not help";
  const auto at = [&check](const JudgedPort& end, const Trouble& trouble) {
    return fmt::format("{}, at {}", trouble.text, to_string(check.end_at(end.port)));
  };
  Finding& finding = check.report_link(kind, worse.port, at(worse, worst),
                                       fmt::format("{}; {} has the details", remedy, cable_command(check, worse.port)));
  for (const JudgedPort& end : cable.ends) {
    for (const Trouble& trouble : end.troubles) {
      if (&trouble == &worst) continue;
      finding.details.push_back(at(end, trouble));
      if (trouble.kind == Trouble::Kind::module_alarm && kind != Kind::module_alarm)
        finding.also = {Kind::module_alarm};
    }
  }
  if (worse.module) finding.details.push_back("the module is " + module_label(*worse.module));
}

void report_node(FabricCheck& check, Kind kind, NodeIndex node, std::string problem, std::string advice) {
  const LinkEnd end = check.node_at(node);
  check.report(kind, to_string(end), {end}, std::move(problem), std::move(advice));
}

void check_switch(FabricCheck& check, const NodeFacts& node, const HardwareLimits& limits) {
  std::vector<std::string> fans;
  for (const Trouble& trouble : troubles_of(node, limits)) {
    if (trouble.kind == Trouble::Kind::fan) {
      fans.push_back(trouble.text);
    } else {
      report_node(check, Kind::hot_switch, node.node, trouble.text, "look at its fans and at the air that it draws");
    }
  }
  if (!fans.empty())
    report_node(check, Kind::failed_fan, node.node, join(fans, "; "), "reseat or replace the fan's unit");
}

void check_firmware(FabricCheck& check, std::span<const NodeFacts> nodes) {
  for (const FirmwareGroup& group : firmware_groups(check.graph, nodes)) {
    if (group.versions.size() == 1) continue;
    std::vector<std::string> shares, details;
    std::vector<LinkEnd> ends;
    size_t count = 0;
    for (const FirmwareGroup::Version& version : group.versions) {
      count += version.nodes.size();
      shares.push_back(fmt::format("{} on {}", version.firmware, version.nodes.size()));
      if (&version == &group.versions.front()) continue;
      std::vector<std::string> names;
      for (const NodeIndex node : version.nodes) names.push_back(to_string(ends.emplace_back(check.node_at(node))));
      details.push_back(fmt::format("{}: {}", version.firmware, some_of(std::move(names))));
    }
    check
        .report(Kind::mixed_firmware, fmt::format("{} nodes of {} with PSID {}", count, group.model, group.psid),
                std::move(ends), "their firmware differs: " + some_of(std::move(shares)),
                fmt::format("bring them to one version; {} lists them all", check.commands.ibx("nodes", {})))
        .details = std::move(details);
  }
}

void compare_node(FabricCheck& check, const NodeFacts& now, const NodeFacts& before, double seconds_between) {
  if (!now.firmware.empty() && !before.firmware.empty() && now.firmware != before.firmware) {
    report_node(check, Kind::changed_firmware, now.node,
                fmt::format("its firmware is {}, and was {} in the baseline", now.firmware, before.firmware),
                "if that was meant, save a new baseline");
  }
  // Hosts restart all the time.
  if (!check.graph.node(now.node).is_switch() || !now.uptime_seconds || !before.uptime_seconds || seconds_between < 0)
    return;
  // Clocks drift, and a reading takes time.
  const double surely_between = 0.99 * seconds_between - 60;
  if (*now.uptime_seconds >= *before.uptime_seconds && *now.uptime_seconds >= surely_between) return;
  report_node(
      check, Kind::restarted_switch, now.node,
      fmt::format("it has restarted since the baseline, and has been up for {}", uptime_text(*now.uptime_seconds)),
      "if nobody restarted it, look at its power and its log");
}

void compare_cable(FabricCheck& check, const JudgedCable& cable, const Snapshot& baseline) {
  for (const JudgedPort& end : cable.ends) {
    const auto node = baseline.graph().find(check.graph.node(end.port.node).guid());
    const auto before = node ? facts_of(baseline, {*node, end.port.port}) : std::nullopt;
    if (!end.module || !before || !before->module || end.module->serial.empty() || before->module->serial.empty() ||
        end.module->serial == before->module->serial) {
      continue;
    }
    check.report_link(Kind::replaced_cable, end.port,
                      fmt::format("the module at {} is {}, and was {}", to_string(check.end_at(end.port)),
                                  module_label(*end.module), module_label(*before->module)),
                      "if that was meant, save a new baseline");
    return;
  }
}

void compare_hardware(FabricCheck& check, const Hardware& now, std::span<const JudgedCable> cables,
                      std::span<const NodeFacts> nodes) {
  const Snapshot* baseline = check.baseline_snapshot;
  if (baseline == nullptr || !baseline->hardware) return;
  for (const JudgedCable& cable : cables) compare_cable(check, cable, *baseline);
  for (const NodeFacts& node : nodes) {
    const auto place = baseline->graph().find(check.graph.node(node.node).guid());
    if (const auto before = place ? node_facts_of(*baseline, *place) : std::nullopt) {
      compare_node(check, node, *before, to_seconds(now.time - baseline->hardware->time));
    }
  }
}

void note_hardware_gaps(FabricCheck& check, const Hardware& hardware, std::span<const NodeFacts> nodes) {
  const auto note = [&check](std::string_view what, NodeIndex node, std::string_view why) {
    const LinkEnd end = check.node_at(node);
    check.verdict.unchecked.push_back({"cables", fmt::format("{} of {}: {}", what, to_string(end), why), end.guid});
  };
  for (const NodeHardware& node : hardware.nodes) {
    if (!node.unsupported.empty()) note("the hardware", node.node, "not supported: " + node.unsupported);
  }
  for (const Failure& failure : hardware.failures) {
    check.verdict.unchecked.push_back({"cables", "some hardware: " + describe(failure, check.link_ends),
                                       failure.node ? check.node_at(*failure.node).guid : std::nullopt});
  }
  for (const NodeFacts& node : nodes) {
    if (!hardware.find(node.node)->sensors.temperature) continue;
    if (!node.celsius) {
      note("the heat", node.node, "it reports no temperature");
    } else if (!node.warning_celsius && !check.criteria.hardware_limits.value_or(HardwareLimits()).switch_celsius) {
      note("the heat", node.node, "it has no warning level; give --cable-limit switch_celsius=N");
    }
  }
}

}  // namespace

void check_hardware(FabricCheck& check) {
  const std::optional<HardwareLimits>& limits = check.criteria.hardware_limits;
  if (!limits) return;
  const std::optional<Hardware>& hardware = check.snapshot.hardware;
  if (!hardware) {
    check.verdict.unchecked.push_back(
        {"cables", "cables and sensors: the file has none; 'ibx snapshot --cables' saves them"});
    return;
  }
  const CableReport report(check.snapshot, check.circumstances.earlier, *limits, check.criteria.names);
  for (const JudgedCable& cable : report.cables()) {
    if (!cable.ends.front().troubles.empty()) report_cable(check, cable);
  }
  const std::vector<NodeFacts> nodes = all_node_facts(check.snapshot);
  for (const NodeFacts& node : nodes) check_switch(check, node, *limits);
  check_firmware(check, nodes);
  compare_hardware(check, *hardware, report.cables(), nodes);
  note_hardware_gaps(check, *hardware, nodes);
}

}  // namespace ibx::check
