// Error rates, modules, sensors and firmware, as NVIDIA's vendor class tells them.
#include <algorithm>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "report/failures.h"
#include "report/listings/cable_report.h"

namespace ibx::check {
namespace {

std::string cable_command(const Evidence& evidence, PortRef port) {
  return evidence.commands.ibx("cables", {to_string(evidence.graph.node(port.node).guid()), std::to_string(port.port)});
}

std::string module_label(const Module& module) {
  return without_controls(fmt::format("{} {}, serial {}", module.vendor, module.part, module.serial));
}

void report_cable(const Evidence& evidence, const JudgedCable& cable, Findings& findings) {
  const JudgedPort& worse = cable.ends.front();
  const Trouble& worst = worse.troubles.front();
  const Kind kind = worst.kind == Trouble::Kind::data_errors    ? Kind::high_error_rate
                    : worst.kind == Trouble::Kind::module_alarm ? Kind::module_alarm
                                                                : Kind::marginal_link;
  const bool is_optical = worse.module && !worse.module->rx_dbm.values.empty();
  const bool has_lost_data = std::ranges::any_of(
      cable.ends, [](const JudgedPort& end) { return end.since_clear && end.since_clear->symbol_errors > 0U; });
  const std::string_view remedy = worst.is_of_heat ? "see that air flows round the module"
                                  : kind == Kind::marginal_link && !has_lost_data
                                      ? "no data is lost yet, but reseat the cable when you can"
                                  : is_optical ? "clean and reseat the cable, and replace it if that does not help"
                                               : "reseat the cable, and replace it if that does not help";
  const auto at = [&evidence](const JudgedPort& end, const Trouble& trouble) {
    return fmt::format("{}, at {}", trouble.text, to_string(evidence.end_at(end.port)));
  };
  Finding finding = at_cable(evidence, kind, worse.port, at(worse, worst),
                             fmt::format("{}; {} has the details", remedy, cable_command(evidence, worse.port)));
  for (const JudgedPort& end : cable.ends) {
    for (const Trouble& trouble : end.troubles) {
      if (&trouble == &worst) continue;
      finding.details.push_back(at(end, trouble));
      if (trouble.kind == Trouble::Kind::module_alarm && kind != Kind::module_alarm)
        finding.also = {Kind::module_alarm};
    }
  }
  if (worse.module) finding.details.push_back("the module is " + module_label(*worse.module));
  findings.add(std::move(finding));
}

void check_switch(const Evidence& evidence, const NodeFacts& node, const HardwareLimits& limits, Findings& findings) {
  std::vector<std::string> fans;
  for (const Trouble& trouble : troubles_of(node, limits)) {
    if (trouble.kind == Trouble::Kind::fan) {
      fans.push_back(trouble.text);
    } else {
      findings.add(at_node(evidence, Kind::hot_switch, node.node, trouble.text,
                           "look at its fans and at the air that it draws"));
    }
  }
  if (!fans.empty())
    findings.add(at_node(evidence, Kind::failed_fan, node.node, join(fans, "; "), "reseat or replace the fan's unit"));
}

void check_firmware(const Evidence& evidence, std::span<const NodeFacts> nodes, Findings& findings) {
  for (const FirmwareGroup& group : firmware_groups(evidence.graph, nodes)) {
    if (group.versions.size() == 1) continue;
    Finding finding{
        .kind = Kind::mixed_firmware,
        .advice = fmt::format("bring them to one version; {} lists them all", evidence.commands.ibx("nodes"))};
    std::vector<std::string> shares;
    for (const FirmwareGroup::Version& version : group.versions) {
      shares.push_back(fmt::format("{} on {}", version.firmware, version.nodes.size()));
      if (&version == &group.versions.front()) continue;
      std::vector<Place> odd;
      for (const NodeIndex node : version.nodes) odd.emplace_back(AtNode{evidence.node_at(node)});
      finding.details.push_back(fmt::format("{}: {}", version.firmware, list_of(odd)));
      finding.places.insert(finding.places.end(), odd.begin(), odd.end());
    }
    finding.problem =
        fmt::format("the firmware of {} with PSID {} differs: {}", group.model, group.psid, some_of(shares));
    findings.add(std::move(finding));
  }
}

void compare_node(const Evidence& evidence, const NodeFacts& now, const NodeFacts& before, double seconds_between,
                  Findings& findings) {
  if (!now.firmware.empty() && !before.firmware.empty() && now.firmware != before.firmware) {
    findings.add(at_node(evidence, Kind::changed_firmware, now.node,
                         fmt::format("its firmware is {}, and was {} in the baseline", now.firmware, before.firmware),
                         "if that was meant, save a new baseline"));
  }
  // Hosts restart all the time.
  if (!evidence.graph.node(now.node).is_switch() || !now.uptime_seconds || !before.uptime_seconds ||
      seconds_between < 0)
    return;
  // Clocks drift, and a reading takes time.
  const double surely_between = 0.99 * seconds_between - 60;
  if (*now.uptime_seconds >= *before.uptime_seconds && *now.uptime_seconds >= surely_between) return;
  findings.add(at_node(
      evidence, Kind::restarted_switch, now.node,
      fmt::format("it has restarted since the baseline, and has been up for {}", uptime_text(*now.uptime_seconds)),
      "if nobody restarted it, look at its power and its log"));
}

void compare_cable(const Evidence& evidence, const JudgedCable& cable, const Snapshot& baseline, Findings& findings) {
  for (const JudgedPort& end : cable.ends) {
    const auto then = same_port(evidence.graph, end.port, baseline.graph());
    const auto before = then ? facts_of(baseline, *then) : std::nullopt;
    if (!end.module || !before || !before->module || end.module->serial.empty() || before->module->serial.empty() ||
        end.module->serial == before->module->serial) {
      continue;
    }
    findings.add(at_cable(evidence, Kind::replaced_cable, end.port,
                          fmt::format("the module at {} is {}, and was {}", to_string(evidence.end_at(end.port)),
                                      module_label(*end.module), module_label(*before->module)),
                          "if that was meant, save a new baseline"));
    return;
  }
}

void compare_hardware(const Evidence& evidence, const Hardware& now, std::span<const JudgedCable> cables,
                      std::span<const NodeFacts> nodes, Findings& findings) {
  const Snapshot* baseline = evidence.baseline_with(&Snapshot::hardware);
  if (baseline == nullptr || !baseline->hardware) return;
  for (const JudgedCable& cable : cables) compare_cable(evidence, cable, *baseline, findings);
  for (const NodeFacts& node : nodes) {
    const auto place = baseline->graph().find(evidence.graph.node(node.node).guid());
    if (const auto before = place ? node_facts_of(*baseline, *place) : std::nullopt) {
      compare_node(evidence, node, *before, to_seconds(now.time - baseline->hardware->time), findings);
    }
  }
}

void note_hardware_gaps(const Evidence& evidence, const Hardware& hardware, std::span<const NodeFacts> nodes,
                        Findings& findings) {
  const auto note = [&](std::string_view what, NodeIndex node, std::string_view why) {
    const PlaceEnd end = evidence.node_at(node);
    findings.unchecked(Topic::cables, fmt::format("{} of {}: {}", what, to_string(end), why), {AtNode{end}});
  };
  for (const NodeHardware& node : hardware.nodes) {
    if (!node.unsupported.empty()) note("the hardware", node.node, "not supported: " + node.unsupported);
  }
  note_failures(evidence, Topic::cables, "some hardware", hardware.failures, findings);
  for (const NodeFacts& node : nodes) {
    if (!hardware.find(node.node)->sensors.temperature) continue;
    if (!node.celsius) {
      note("the heat", node.node, "it reports no temperature");
    } else if (!node.warning_celsius && !evidence.criteria.hardware_limits.value_or(HardwareLimits()).switch_celsius) {
      note("the heat", node.node, "it has no warning level; give --cable-limit switch_celsius=N");
    }
  }
}

void note_unknown_light(const Evidence& evidence, std::span<const JudgedCable> cables, Findings& findings) {
  std::map<NodeIndex, std::vector<PortRef>> by_node;
  for (const JudgedCable& cable : cables) {
    for (const JudgedPort& end : cable.ends) {
      if (end.module && end.module->lanes_unknown) by_node[end.port.node].push_back(end.port);
    }
  }
  for (const auto& [node, ports] : by_node) {
    if (!evidence.snapshot.hardware.value().find(node)->unsupported.empty()) continue;  // that is a gap already
    findings.unchecked(Topic::cables,
                       fmt::format("the light at {} of {}: it is not known which lanes of a module are whose",
                                   count_of(ports.size(), "port"), to_string(evidence.node_at(node))),
                       places_at(evidence, ports));
  }
}

}  // namespace

void check_hardware(const Evidence& evidence, Findings& findings) {
  const std::optional<HardwareLimits>& limits = evidence.criteria.hardware_limits;
  if (!limits) return;
  const std::optional<Hardware>& hardware = evidence.snapshot.hardware;
  if (!hardware) {
    return findings.unchecked(Topic::cables,
                              "cables and sensors: the file has none; 'ibx snapshot --cables' saves them");
  }
  const CableReport report(evidence.snapshot, evidence.run.earlier, *limits, evidence.criteria.names);
  for (const JudgedCable& cable : report.cables()) {
    if (!cable.ends.front().troubles.empty()) report_cable(evidence, cable, findings);
  }
  note_unknown_light(evidence, report.cables(), findings);
  const std::vector<NodeFacts> nodes = all_node_facts(evidence.snapshot);
  for (const NodeFacts& node : nodes) check_switch(evidence, node, *limits, findings);
  check_firmware(evidence, nodes, findings);
  compare_hardware(evidence, *hardware, report.cables(), nodes, findings);
  note_hardware_gaps(evidence, *hardware, nodes, findings);
}

}  // namespace ibx::check
