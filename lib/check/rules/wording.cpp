#include "check/rules/wording.h"

#include "base/text.h"
#include "report/failures.h"

namespace ibx::check {

Finding at_cable(const Evidence& evidence, Kind kind, PortRef port, std::string problem, std::string advice) {
  return {
      .kind = kind, .places = {evidence.cable_at(port)}, .problem = std::move(problem), .advice = std::move(advice)};
}

Finding at_node(const Evidence& evidence, Kind kind, NodeIndex node, std::string problem, std::string advice) {
  return {.kind = kind,
          .places = {AtNode{evidence.node_at(node)}},
          .problem = std::move(problem),
          .advice = std::move(advice)};
}

std::vector<Place> places_at(const Evidence& evidence, std::span<const PortRef> ports) {
  std::vector<Place> places;
  for (const PortRef port : ports) places.emplace_back(AtPort{evidence.end_at(port)});
  return places;
}

std::string_view baseline_name(const Evidence& evidence) {
  return evidence.run.remembered != nullptr ? "the known fabric" : "the baseline";
}

std::string_view since_baseline(const Evidence& evidence) {
  return evidence.run.remembered != nullptr ? "" : " since the baseline";
}

void add_cut_off(Finding& finding, std::string_view verb, std::vector<PlaceEnd> nodes) {
  if (nodes.empty()) return;
  std::vector<Place> places;
  for (const PlaceEnd& node : nodes) places.emplace_back(AtNode{node});
  finding.details.push_back(fmt::format("it {} {}: {}", verb, count_of(nodes.size(), "node"), to_string(places)));
  finding.weight += nodes.size();
  finding.cuts_off = std::move(nodes);
}

void explain_disabled_ports(const Evidence& evidence, Finding& finding) {
  std::vector<PortRef> disabled;
  for (const PlaceEnd* end : finding.ends()) {
    if (const auto port = end->ref(); port && evidence.is_disabled(*port)) disabled.push_back(*port);
  }
  if (disabled.empty()) return;
  finding.details.push_back(
      fmt::format("{} {} disabled", to_string(places_at(evidence, disabled)), disabled.size() == 1 ? "is" : "are"));
  finding.advice = "unless it was taken out of service, " + evidence.commands.enable(disabled.front());
}

void note_failures(const Evidence& evidence, Topic topic, std::string_view what, std::span<const Failure> failures,
                   Findings& findings) {
  for (const auto& alike : group_by_cause(failures)) {
    std::vector<Place> places;
    for (const Failure* failure : alike) {
      if (failure->node) places.emplace_back(AtNode{evidence.node_at(*failure->node)});
    }
    findings.unchecked(topic, fmt::format("{}: {}", what, describe(alike, evidence.link_ends)), std::move(places));
  }
}

std::string attacker_could(std::string_view harm) { return fmt::format("an attacker could {}", harm); }

Finding audit_finding(const Evidence& evidence, Kind kind, PortRef port, std::string problem, std::string_view harm,
                      std::string_view advice, uint64_t cause) {
  return {.kind = kind,
          .places = {AtPort{evidence.end_at(port)}},
          .problem = std::move(problem),
          .details = {attacker_could(harm)},
          .advice = std::string(advice),
          .cause = cause};
}

}  // namespace ibx::check
