// Counters that have grown, or that were over their thresholds when they were first read.
#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "check/advice.h"
#include "host/rules.h"

namespace ibx::host {
namespace {

// What the counters of one port say under one heading.
struct Symptoms {
  check::Kind kind = check::Kind::count;  // the worst
  std::vector<std::string> texts;
  std::vector<check::CounterEvidence> counters;
  std::optional<UnixTime> grew_at;
};

std::string advice_on(check::Kind kind, const HostPort& port) {
  if (kind == check::Kind::slow_receiver)
    return "look for a program that posts its receives too late; no cable causes this";
  if (kind == check::Kind::transport_retries) {
    return "look for a peer that died, for congestion or for a bad link on the route, with 'ibx check' and 'ibx trace'";
  }
  return fmt::format(
      "clean and reseat the cable, or replace it; then reset the counters with 'ibx perfquery -R --via {}'",
      check::shell_word(to_string(port.name)));
}

void report_symptoms(const Symptoms& symptoms, const HostPort& port, check::Findings& findings) {
  if (symptoms.texts.empty()) return;
  check::Finding finding = at_port(symptoms.kind, port, join(symptoms.texts, ", "), advice_on(symptoms.kind, port));
  finding.counters = symptoms.counters;
  if (symptoms.grew_at) {
    finding.details = {fmt::format("growth was last seen at {}, and is reported for an hour",
                                   ibx::to_string(WallTime(*symptoms.grew_at)))};
  }
  findings.add(std::move(finding));
}

void check_port_counters(const Evidence& evidence, const HostPort& port, const KnownPort& past,
                         check::Findings& findings) {
  // A fall of the link and its errors are one thing to mend, so all physical symptoms go under one key.
  std::map<check::Kind, Symptoms> groups;
  for (size_t i = 0; i < host_counters.size(); ++i) {
    const HostCounter& counter = host_counters.at(i);
    const auto& known = past.counters.at(i);
    const auto threshold = counter.twin ? evidence.expected.thresholds.of(*counter.twin) : std::nullopt;
    if (!known || (counter.twin && !threshold)) continue;
    const bool has_grown = known->has_grown(evidence.now), is_full = known->value == counter.full;
    if (!has_grown && !(threshold && known->value > *threshold && known->is_new(evidence.now))) {
      if (!is_full) continue;
      findings.unchecked(check::Topic::counters,
                         fmt::format("{} of {}: it is stuck at its largest value, {}, until it is reset", counter.file,
                                     to_string(port.name), known->value));
      continue;
    }
    Symptoms& symptoms = groups[counter.twin ? check::Kind::error_counters : counter.growth];
    symptoms.kind = std::min(symptoms.kind, has_grown ? counter.growth : check::Kind::error_counters);
    symptoms.texts.push_back(has_grown
                                 ? fmt::format("{} rose by {}", counter.file, known->gained)
                                 : fmt::format("{} is {} (threshold {})", counter.file, known->value, *threshold));
    if (has_grown)
      symptoms.grew_at = std::max(symptoms.grew_at.value_or(UnixTime()), std::min(known->grew_at, evidence.now));
    if (!counter.twin) continue;
    symptoms.counters.push_back({end_of(port), *counter.twin, known->value, threshold,
                                 has_grown ? std::optional(known->gained) : std::nullopt, is_full});
  }
  for (const auto& [key, symptoms] : groups) report_symptoms(symptoms, port, findings);
}

}  // namespace

void check_counters(const Evidence& evidence, check::Findings& findings) {
  for (const ActivePort& one : evidence.active) {
    if (const KnownPort* past = evidence.past.find(one.port->name))
      check_port_counters(evidence, *one.port, *past, findings);
  }
}

}  // namespace ibx::host
