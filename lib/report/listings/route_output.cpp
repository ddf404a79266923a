#include "report/listings/route_output.h"

#include <algorithm>

#include "base/text.h"
#include "report/colour.h"
#include "report/link_end.h"
#include "report/table.h"

namespace ibx::routing {
namespace {

// Packets arrive only if they have both a route and a partition.
std::string outcome_of_pairs(const PairCounts& pairs, std::optional<uint64_t> separated) {
  if (pairs.all == 0) return "none";
  const uint64_t routed = pairs.all - pairs.unreachable - pairs.unknown;
  std::string text = fmt::format(
      "{} {}", routed == pairs.all ? fmt::format("all {}", routed) : fmt::format("{} of {}", routed, pairs.all),
      separated == 0U ? "arrive" : "have a route");
  if (pairs.unreachable != 0)
    text += fmt::format(", {} {} not", pairs.unreachable, pairs.unreachable == 1 ? "does" : "do");
  if (pairs.unknown != 0) text += fmt::format(", {} unknown", pairs.unknown);
  if (!separated) return text + "; not all partitions are known";
  return *separated == 0 ? text : fmt::format("{}; partitions stop {} of the {}", text, *separated, pairs.all);
}

std::string from_least_to_most(uint64_t least, uint64_t most) {
  return least == most ? std::to_string(least) : fmt::format("{}-{}", least, most);
}

std::string tiers_joined_by(const TierLoad& tier) { return fmt::format("{} -> {}", tier.from_tier, tier.to_tier); }

double mean_paths_of(const TierLoad& tier) {
  return static_cast<double>(tier.all_paths) / static_cast<double>(tier.links);
}

void write_lengths(Output& out, const RouteReport& report) {
  if (report.paths_by_length.empty()) return;
  std::vector<std::string> lengths;
  for (const auto& [links, paths] : report.paths_by_length) {
    lengths.push_back(fmt::format("{} over {}", paths, count_of(links, "link")));
  }
  out.print("  paths: {}\n", some_of(lengths));
  if (report.detours == 0) return out.write("  detours: none\n");
  out.print("  detours: {}, by up to {}\n", count_of(report.detours, "path"), count_of(report.longest_detour, "link"));
}

void write_histogram(Output& out, const TierLoad& tier, const Graph& graph, const NodeNameMap& names) {
  constexpr size_t longest_bar = 30;
  const LinkEnds ends(graph, names);
  const auto name_at = [&ends](PortRef port) { return to_string(ends.at(port)); };
  const size_t most = std::ranges::max(tier.histogram, {}, &TierLoad::Bar::links).links;
  out.print("\ntier {}, busiest at {}\n", tiers_joined_by(tier), without_controls(name_at(tier.busiest)));
  TextTable table(out, {{"PATHS", Align::right}, {"LINKS", Align::right}, {""}});
  for (const TierLoad::Bar& bar : tier.histogram) {
    table.add({{from_least_to_most(bar.least_paths, bar.most_paths)},
               {std::to_string(bar.links)},
               {std::string((bar.links * longest_bar + most - 1) / most, '#')}});
  }
  table.print();
  if (tier.unused.empty()) return;
  std::vector<std::string> unused(tier.unused.size());
  std::ranges::transform(tier.unused, unused.begin(), name_at);
  out.print("unused: {}\n", without_controls(some_of(std::move(unused))));
}

void write_balance(Output& out, std::span<const TierLoad> tiers, const Graph& graph, const NodeNameMap& names) {
  if (tiers.empty()) return;
  out.write("\n");
  TextTable table(out, {{"TIER"},
                        {"LINKS", Align::right},
                        {"UNUSED", Align::right},
                        {"PATHS EACH", Align::right},
                        {"MEAN", Align::right},
                        {"LIDS EACH", Align::right}});
  for (const TierLoad& tier : tiers) {
    table.add({{tiers_joined_by(tier)},
               {std::to_string(tier.links)},
               {std::to_string(tier.unused.size())},
               {from_least_to_most(tier.least_paths, tier.most_paths)},
               {fmt::format("{:.1f}", mean_paths_of(tier))},
               {from_least_to_most(tier.least_lids, tier.most_lids)}});
  }
  table.print();
  for (const TierLoad& tier : tiers) {
    if (tier.histogram.size() > 1) write_histogram(out, tier, graph, names);
  }
}

void write_tier_object(JsonWriter& json, const TierLoad& tier, const Graph& graph, const NodeNameMap& names) {
  const auto object = json.object();
  json.member("from_tier", tier.from_tier);
  json.member("to_tier", tier.to_tier);
  json.member("links", tier.links);
  json.member("min_paths", tier.least_paths);
  json.member("mean_paths", mean_paths_of(tier));
  json.member("max_paths", tier.most_paths);
  json.member("min_lids", tier.least_lids);
  json.member("max_lids", tier.most_lids);
  ibx::write_json(json.key("busiest"), LinkEnd::at(graph, tier.busiest, names));
  {
    const auto list = json.key("unused").array();
    for (const PortRef port : tier.unused) ibx::write_json(json, LinkEnd::at(graph, port, names));
  }
  const auto list = json.key("histogram").array();
  for (const TierLoad::Bar& bar : tier.histogram) {
    const auto item = json.object();
    json.member("min_paths", bar.least_paths);
    json.member("max_paths", bar.most_paths);
    json.member("links", bar.links);
  }
}

}  // namespace

void write_figures(Output& out, const RouteReport& report, const Snapshot& snapshot, const NodeNameMap& names) {
  if (!report.has_tables()) return;
  out.print("{}: {}, {}, {}\n", Painter(out)(Style::bold, snapshot.via), count_of(report.hosts, "host port"),
            count_of(report.switches, "switch", "switches"), count_of(report.multicast_groups, "multicast group"));
  out.print("  host pairs: {}\n", outcome_of_pairs(report.host_pairs, report.separated_host_pairs));
  out.print("  pairs with a switch: {}\n", outcome_of_pairs(report.switch_pairs, report.separated_switch_pairs));
  write_lengths(out, report);
  write_balance(out, report.tiers, snapshot.graph(), names);
  if (!report.notes.empty()) out.write("\n");
  for (const std::string& note : report.notes) out.print("note: {}\n", note);
}

void write_figures(JsonWriter& json, const RouteReport& report, const Graph& graph, const NodeNameMap& names) {
  const auto figure = [&](std::string_view name, uint64_t value) {
    json.member(name, report.has_tables() ? std::optional(value) : std::nullopt);
  };
  figure("hosts", report.hosts);
  figure("switches", report.switches);
  figure("multicast_groups", report.multicast_groups);
  figure("pairs", report.host_pairs.all);
  figure("unreachable_pairs", report.host_pairs.unreachable);
  figure("unknown_pairs", report.host_pairs.unknown);
  json.member("partitioned_pairs", report.separated_host_pairs);
  figure("switch_pairs", report.switch_pairs.all);
  figure("unreachable_switch_pairs", report.switch_pairs.unreachable);
  figure("unknown_switch_pairs", report.switch_pairs.unknown);
  figure("detours", report.detours);
  {
    const auto list = json.key("lengths").array();
    for (const auto& [links, paths] : report.paths_by_length) {
      const auto item = json.object();
      json.member("links", links);
      json.member("paths", paths);
    }
  }
  {
    const auto list = json.key("balance").array();
    for (const TierLoad& tier : report.tiers) write_tier_object(json, tier, graph, names);
  }
  {
    const auto list = json.key("adaptive_routing").array();
    for (const NodeIndex node : report.adaptive_switches)
      ibx::write_json(json, LinkEnd::at(graph, {node, 0}, names).node());
  }
  json.list("notes", report.notes);
}

}  // namespace ibx::routing
