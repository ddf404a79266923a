// Cables that are narrower or slower than they should be.
#include <algorithm>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"

namespace ibx::check {
namespace {

bool falls_short(LinkRate rate, LinkRate expected) { return expected.known() && rate.falls_short_of(expected); }

// A speed alone, such as HDR, leaves the width to the cable's peers.
std::optional<ExpectedRate> unmet_floor(const Evidence& evidence, const Cable& cable, const RateFloor& floor,
                                        const char* source) {
  const LinkRate rate = rate_of(evidence.graph, cable);
  if (falls_short(rate, floor.asked_of(rate))) return ExpectedRate{floor.asked_of(rate), source};
  const auto usual = floor.leaves_width_open() ? evidence.rate_peers.unmet_by(cable) : std::nullopt;
  return usual && rate.lanes < usual->rate.lanes ? usual : std::nullopt;
}

std::optional<ExpectedRate> unmet_expectation(const Evidence& evidence, const Cable& cable) {
  const auto& asked = evidence.criteria.expected_rate;
  if (auto unmet = asked ? unmet_floor(evidence, cable, *asked, "--expect asks for") : std::nullopt) return unmet;
  for (const CablingDifferences& baseline : evidence.expected.comparisons()) {
    const auto had = baseline.rates.find(cable.a());
    if (had == baseline.rates.end() || !had->second.is_stated()) continue;
    const char* const source = evidence.run.remembered != nullptr ? "it should have" : "the baseline has";
    // A plan that gives a rate gives it on purpose; a saved topology may have caught the fault already.
    if (baseline.is_plan) return unmet_floor(evidence, cable, had->second, source);
    if (falls_short(rate_of(evidence.graph, cable), had->second.least)) return ExpectedRate{had->second.least, source};
  }
  return asked ? std::nullopt : evidence.rate_peers.unmet_by(cable);
}

std::string rate_advice(const Evidence& evidence, const Cable& cable, LinkRate expected, bool is_narrow) {
  const Graph& graph = evidence.graph;
  if (is_narrow && rate_of(graph, cable).speed == Speed::xdr) return "a plane is down: reseat or replace the cable";
  const auto lacks_it = [&](PortRef end) { return !allows(graph, cable, end, expected, Allowed::supported); };
  const std::string rate = to_string(expected);
  if (evidence.snapshot.topology.is_listing() && (lacks_it(cable.a()) || lacks_it(cable.b()))) {
    return fmt::format("an end does not offer {}: see that the cable and the devices are meant for it", rate);
  }
  if (lacks_it(cable.a()) && lacks_it(cable.b())) {
    return fmt::format("neither end offers {}: see that the cable and the devices are meant for it", rate);
  }
  if (const auto end = end_without(graph, cable, expected, Allowed::supported)) {
    return fmt::format("{} does not offer {}: see that the device, its firmware and the cable are meant for it",
                       to_string(evidence.end_at(*end)), rate);
  }
  if (const auto end = end_without(graph, cable, expected, Allowed::enabled)) {
    return fmt::format("{} supports {} but does not have it enabled; {} shows its settings",
                       to_string(evidence.end_at(*end)), rate, evidence.commands.show_settings(*end));
  }
  return fmt::format("{}, then {}; replace the cable if this stays",
                     is_narrow ? "reseat the cable at both ends" : "see that the cable is rated for that speed",
                     evidence.commands.retrain(evidence.leading_end(cable.a())));
}

}  // namespace

void check_link_rates(const Evidence& evidence, Findings& findings) {
  std::vector<Place> unrated, in_doubt;
  std::vector<std::string> doubts;
  for (const Cable& cable : evidence.cables.all()) {
    if (cable.is_internal) continue;
    const LinkRate rate = rate_of(evidence.graph, cable);
    if (!rate.known()) {
      // Discovery has a failure for a port that it could not read.
      if (evidence.snapshot.topology.is_dump()) unrated.emplace_back(evidence.cable_at(cable.a()));
    } else if (const auto expected = unmet_expectation(evidence, cable)) {
      const bool is_narrow = rate.lanes < expected->rate.lanes;
      Finding finding =
          at_cable(evidence, is_narrow ? Kind::narrow_link : Kind::slow_link, cable.a(),
                   fmt::format("at {}, where {} {}", to_string(rate), expected->source, to_string(expected->rate)),
                   rate_advice(evidence, cable, expected->rate, is_narrow));
      finding.rate = rate;
      finding.expected_rate = expected->rate;
      findings.add(std::move(finding));
    } else if (!evidence.criteria.expected_rate && evidence.rate_peers.is_in_doubt(cable)) {
      doubts.push_back(to_string(in_doubt.emplace_back(evidence.cable_at(cable.a()))) + " at " + to_string(rate));
    }
  }
  if (!unrated.empty()) {
    findings.unchecked(Topic::rates,
                       fmt::format("the rate of {}: the file does not have it", count_of(unrated.size(), "link")),
                       unrated);
  }
  if (in_doubt.empty()) return;
  findings.unchecked(Topic::rates,
                     fmt::format("whether {} could do better, as the file does not say what their ports support: {}",
                                 count_of(in_doubt.size(), "slower link"), some_of(doubts)),
                     in_doubt);
}

}  // namespace ibx::check
