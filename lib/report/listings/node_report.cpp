#include "report/listings/node_report.h"

#include <algorithm>

#include "base/text.h"
#include "model/tiers.h"
#include "report/listings/cable_report.h"
#include "report/table.h"

namespace ibx {
namespace {

TableCell cell_or_dash(const std::string& text) { return {text.empty() ? "-" : text}; }

std::string temperature_text(const NodeFacts& node) {
  if (!node.celsius) return {};
  return fmt::format("{:.0f}", *node.celsius) +
         (node.warning_celsius ? fmt::format("/{:.0f}", *node.warning_celsius) : "");
}

// "12 at 6100-7200 rpm"
std::string fans_text(const NodeFacts& node) {
  if (node.fans.empty()) return {};
  const auto [slowest, fastest] = std::ranges::minmax(node.fans, {}, &Fan::rpm);
  if (!slowest.rpm || !fastest.rpm) return std::to_string(node.fans.size());
  return fmt::format("{} at {}-{} rpm", node.fans.size(), *slowest.rpm, *fastest.rpm);
}

// "OK 92 W, dc 0x2"
std::string supplies_text(const NodeFacts& node) {
  std::vector<std::string> texts;
  for (const PowerSupply& supply : node.supplies) {
    std::vector<std::string> words;
    if (supply.status != "OK") words.push_back("status " + supply.status);
    if (supply.dc_status != "OK") words.push_back("dc " + supply.dc_status);
    if (supply.fan_status != "OK" && !supply.fan_status.empty()) words.push_back("fan " + supply.fan_status);
    if (words.empty()) words.emplace_back("OK");
    if (supply.watts) words.push_back(fmt::format("{} W", *supply.watts));
    texts.push_back(join(words, " "));
  }
  return join(texts, ", ");
}

void write_fans_and_supplies(JsonWriter& json, const NodeFacts& node) {
  {
    const auto fans = json.key("fans").array();
    for (const Fan& fan : node.fans) {
      const auto object = json.object();
      json.member("fan", fan.number);
      json.member("rpm", fan.rpm);
      json.member("failed", node.fans_judged ? std::optional(fan.has_failed()) : std::nullopt);
    }
  }
  const auto supplies = json.key("power_supplies").array();
  for (const PowerSupply& supply : node.supplies) {
    const auto object = json.object();
    json.member("psu", supply.number);
    json.member("status", supply.status);
    json.member("dc_status", supply.dc_status);
    write_text_or_null(json, "fan_status", supply.fan_status);
    json.member("watts", supply.watts);
  }
}

}  // namespace

NodeReport::NodeReport(const Snapshot& snapshot, const HardwareLimits& limits, const NodeNameMap& names)
    : snapshot_(snapshot), limits_(limits), ends_(snapshot.graph(), names), nodes_(all_node_facts(snapshot)) {
  std::vector<std::string> labels;
  for (const Node& node : graph_.nodes()) labels.push_back(name_of(node, names));
  std::ranges::stable_sort(nodes_, [&](const NodeFacts& a, const NodeFacts& b) {
    const bool is_switch = graph_.node(a.node).is_switch();
    return is_switch != graph_.node(b.node).is_switch() ? is_switch : naturally_before(labels[a.node], labels[b.node]);
  });
}

LinkEnd NodeReport::end_of(const NodeFacts& node) const { return ends_.at({node.node, 0}); }

void NodeReport::write_text(Output& out, size_t most_untroubled) const {
  write_verdict(out);
  write_table(out, true, most_untroubled);
  write_table(out, false, most_untroubled);
  write_summary(out);
}

void NodeReport::write_verdict(Output& out) const {
  const Cables cables(graph_);
  size_t wanted = 0;
  for (NodeIndex node = 0; node < graph_.size(); ++node) wanted += cables.is_inside_a_switch(node) ? 0 : 1;
  const auto is_troubled = [this](const NodeFacts& node) { return !troubles_of(node, limits_).empty(); };
  out.print("{}: {} read, {} with a fault{}\n\n", without_controls(snapshot_.via), count_of(nodes_.size(), "node"),
            std::ranges::count_if(nodes_, is_troubled),
            unread_text(snapshot_, wanted - std::min(wanted, nodes_.size())));
}

void NodeReport::write_table(Output& out, bool of_switches, size_t most_untroubled) const {
  std::vector<TableColumn> columns{
      {of_switches ? "SWITCH" : "NODE"}, {"MODEL"}, {"FIRMWARE"}, {"PSID"}, {"UPTIME", Align::right}};
  if (of_switches) {
    columns.insert(columns.end(),
                   {{"PART"}, {"SERIAL"}, {"C/MAX", Align::right}, {"FANS"}, {"POWER SUPPLIES"}, {"NOTE"}});
  }
  TextTable table(out, columns);
  bool has_rows = false;
  size_t untroubled = 0;
  for (const NodeFacts& node : nodes_) {
    if (graph_.node(node.node).is_switch() != of_switches) continue;
    std::vector<std::string> notes;
    for (const Trouble& trouble : troubles_of(node, limits_)) notes.push_back(trouble.text);
    if (notes.empty() && ++untroubled > most_untroubled) continue;
    const Style style = notes.empty() ? Style::plain : Style::bad;
    TextTable::Row row{{to_string(end_of(node)), style},
                       {node.model},
                       cell_or_dash(node.firmware),
                       cell_or_dash(node.psid),
                       {node.uptime_seconds ? uptime_text(*node.uptime_seconds) : "-"}};
    if (of_switches) {
      row.insert(row.end(), {cell_or_dash(node.part),
                             cell_or_dash(node.serial),
                             cell_or_dash(temperature_text(node)),
                             cell_or_dash(fans_text(node)),
                             cell_or_dash(supplies_text(node)),
                             {join(notes, "; "), style}});
    }
    table.add(std::move(row));
    has_rows = true;
  }
  if (!has_rows) return;
  table.print();
  write_rows_left_out(out, untroubled, most_untroubled);
  out.write("\n");
}

void NodeReport::write_summary(Output& out) const {
  if (nodes_.empty()) return;
  TextTable table(out, {{"MODEL"}, {"PSID"}, {"FIRMWARE"}, {"NODES", Align::right}});
  for (const FirmwareGroup& group : firmware_groups(graph_, nodes_)) {
    for (const FirmwareGroup::Version& version : group.versions) {
      table.add({{group.model}, cell_or_dash(group.psid), {version.firmware}, {std::to_string(version.nodes.size())}});
    }
  }
  table.print();
}

void NodeReport::write_json(JsonWriter& json) const {
  {
    const auto nodes = json.key("nodes").array();
    for (const NodeFacts& node : nodes_) write_node(json, node);
  }
  const auto summary = json.key("firmware").array();
  for (const FirmwareGroup& group : firmware_groups(graph_, nodes_)) {
    for (const FirmwareGroup::Version& version : group.versions) {
      const auto object = json.object();
      json.member("model", group.model);
      write_text_or_null(json, "psid", group.psid);
      json.member("firmware", version.firmware);
      json.member("nodes", version.nodes.size());
    }
  }
}

void NodeReport::write_node(JsonWriter& json, const NodeFacts& node) const {
  const auto object = json.object();
  const LinkEnd end = end_of(node);
  json.member("guid", end.guid);
  json.member("name", end.name);
  json.member("is_switch", graph_.node(node.node).is_switch());
  json.member("model", node.model);
  write_text_or_null(json, "firmware", node.firmware);
  write_text_or_null(json, "psid", node.psid);
  json.member("uptime_seconds", node.uptime_seconds);
  write_text_or_null(json, "product", node.product);
  write_text_or_null(json, "part", node.part);
  write_text_or_null(json, "serial", node.serial);
  json.member("celsius", node.celsius);
  json.member("warning_celsius", node.warning_celsius);
  write_fans_and_supplies(json, node);
  const auto troubles = json.key("troubles").array();
  for (const Trouble& trouble : troubles_of(node, limits_)) json.value(trouble.text);
}

}  // namespace ibx
