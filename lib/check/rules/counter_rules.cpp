// Error counters that are over their thresholds or have risen, and links that went down.
#include <algorithm>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "report/failures.h"

namespace ibx::check {
namespace {

// What a link can count while the node at its far end restarts.
constexpr uint64_t errors_of_a_restart = 10;
// Packets for a port are discarded until routes go round it. A real fabric had up to 972 for one fall.
constexpr uint64_t discards_of_a_fall = 1000;
// Fewer restarts than this, with no baseline to date them, are any host's ordinary life.
constexpr uint64_t restarts_worth_a_notice = 40;

struct Symptom {
  Kind kind;
  CounterEvidence evidence;
};

// What the two ends of one cable have counted.
struct CableTrouble {
  std::vector<Symptom> symptoms;
  std::vector<std::string> clearing;  // the commands that zero them
  Duration watched_for{};
};

std::string remedy_for(const Commands& commands, Counter counter) {
  switch (counter) {
    case Counter::link_downed:
      return "unless someone was cabling, reseat or replace the cable";
    case Counter::xmit_constraint_errors:
    case Counter::rcv_constraint_errors:
      return "look for a program that uses a partition (P_Key) that this port is not in";
    case Counter::xmit_wait:
    case Counter::xmit_discards:
    case Counter::switch_lifetime_discards:
    case Counter::head_of_queue_discards:
      return "look for congestion or a stalled receiver beyond this port, with " + commands.ibx("top");
    case Counter::neighbor_mtu_discards:
      return "look for a program that sends larger packets than this link's MTU";
    case Counter::inactive_discards:
    case Counter::rcv_remote_physical_errors:
      return "look for a bad link elsewhere: these packets were damaged before they came here";
    case Counter::rcv_switch_relay_errors:
    case Counter::dlid_mapping_errors:
    case Counter::vl_mapping_errors:
    case Counter::looping_errors:
      return "look for traffic to a node that is gone, or for stale routes";
    case Counter::vl15_dropped:
    case Counter::qp1_dropped:
      return "look for a program that floods this node with management packets";
    default:
      return "clean and reseat the cable, or replace it";
  }
}

Finding troubled_cable(const Evidence& evidence, PortRef port, const CableTrouble& trouble) {
  const Symptom& worst = *std::ranges::min_element(trouble.symptoms, [](const Symptom& a, const Symptom& b) {
    return std::tie(a.kind, b.evidence.gained) < std::tie(b.kind, a.evidence.gained);
  });
  const uint64_t gained = worst.evidence.gained.value_or(0), own_falls = evidence.counters.falls.at(port).own;
  const double seconds = to_seconds(trouble.watched_for);
  const std::string clearing = join(trouble.clearing, " and ");
  const auto is_of_falls = [](const Symptom& one) { return one.evidence.counter == Counter::link_downed; };
  Finding finding = at_cable(evidence, worst.kind, port, "errors over threshold",
                             remedy_for(evidence.commands, worst.evidence.counter));
  if (worst.kind == Kind::flapping_link) {
    finding.problem = fmt::format("went down {} in {:.1f} s", count_of(gained, "time"), seconds);
  } else if (worst.kind == Kind::rising_errors) {
    finding.problem = fmt::format("errors rose in {:.1f} s", seconds);
  } else if (worst.kind == Kind::link_went_down) {
    finding.problem =
        fmt::format("went down {}{}", count_of(evidence.counters.falls_since_baseline.at(port).own, "time"),
                    since_baseline(evidence));
  } else if (worst.kind == Kind::new_errors) {
    finding.problem = fmt::format("errors rose{}", since_baseline(evidence));
  } else if (std::ranges::any_of(trouble.symptoms, [](const Symptom& one) { return one.evidence.is_full; })) {
    finding.problem += ", and a counter is full";
    finding.advice = fmt::format("a full counter counts no more, so clear it with {}; if errors return, {}", clearing,
                                 finding.advice);
  } else if (worst.evidence.gained) {
    finding.problem += fmt::format(", but steady for {:.1f} s", seconds);
    finding.advice = fmt::format("clear them with {}; if they return, {}", clearing, finding.advice);
  } else {
    finding.advice = fmt::format("if --interval 10 shows them rising, {}; {} clears them", finding.advice, clearing);
  }
  for (const Symptom& symptom : trouble.symptoms) finding.counters.push_back(symptom.evidence);
  finding.details.push_back(to_string(finding.counters));
  if (worst.kind == Kind::error_counters && own_falls != 0 && std::ranges::any_of(trouble.symptoms, is_of_falls)) {
    finding.details.push_back(fmt::format("no restart explains {} of the link", count_of(own_falls, "fall")));
  }
  finding.weight = std::min<uint64_t>(worst.kind == Kind::error_counters ? worst.evidence.value : gained, UINT32_MAX);
  return finding;
}

class CounterJudge {
 public:
  CounterJudge(const Evidence& evidence, Findings& findings) : evidence_(evidence), findings_(findings) {}

  void judge(const PortReading& reading) {
    CounterSet bad;
    for (const Counter counter : (reading.counters.nonzero() | reading.counters.unbelievable()) & watched_) {
      const auto symptom = examine(reading, counter);
      if (!symptom) continue;
      bad.add(counter);
      troubles_[evidence_.leading_end(reading.port)].symptoms.push_back(*symptom);
    }
    if (bad.empty()) return;
    CableTrouble& trouble = troubles_[evidence_.leading_end(reading.port)];
    trouble.clearing.push_back(evidence_.commands.clear(reading, bad));
    if (const PortDelta* delta = find_delta(history_.in_interval, reading.port)) trouble.watched_for = delta->elapsed;
  }

  void report() {
    for (const auto& [port, trouble] : troubles_) findings_.add(troubled_cable(evidence_, port, trouble));
  }

 private:
  // In an interval every fall is a finding, so none is put down to a restart.
  [[nodiscard]] CableFalls falls_in_interval(PortRef port) const {
    CableFalls falls;
    for (const PortRef end : {port, evidence_.graph.port(port).peer.value_or(port)}) {
      const PortDelta* delta = find_delta(history_.in_interval, end);
      if (delta != nullptr) falls.own = std::max(falls.own, delta->gained[Counter::link_downed]);
    }
    return falls;
  }

  // Takes what a counter gained into the evidence, and gives whether that is a fault.
  static bool gained_too_much(CounterEvidence& counted, const PortDelta& delta, const CableFalls& falls) {
    const Counter counter = counted.counter;
    const uint64_t gained = counted.gained.emplace(delta.gained[counter]);
    counted.was_cleared = gained != 0 && delta.reset.contains(counter);
    if (gained == 0) return false;
    if (counter == Counter::link_downed) return falls.own != 0;
    if (physical_error_counters.contains(counter)) return gained > errors_of_a_restart * falls.restarts;
    if (counted.threshold) return counted.value > *counted.threshold;
    return gained / discards_of_a_fall >= falls.own + falls.restarts;
  }

  [[nodiscard]] bool is_over_threshold(CounterEvidence& counted, const CableFalls& falls) const {
    if (!counted.threshold) return false;
    if (thresholds_.is_given(counted.counter)) return counted.value > *counted.threshold;
    if (counted.counter == Counter::link_downed) return falls.own > *counted.threshold;
    if (physical_error_counters.contains(counted.counter)) *counted.threshold += errors_of_a_restart * falls.restarts;
    return counted.value > *counted.threshold;
  }

  std::optional<Symptom> examine(const PortReading& reading, Counter counter) {
    const PortRef port = reading.port, cable = evidence_.leading_end(port);
    const bool is_fall = counter == Counter::link_downed;
    CounterEvidence counted{.at = static_cast<const LinkEnd&>(evidence_.end_at(port)),
                            .counter = counter,
                            .value = reading.counters[counter],
                            .threshold = thresholds_.of(counter),
                            .is_full = reading.counters.saturated().contains(counter),
                            .is_unbelievable = reading.counters.unbelievable().contains(counter)};
    if (counted.is_unbelievable) return Symptom{Kind::error_counters, counted};
    const auto knows = [counter](const PortDelta* delta) { return delta != nullptr && delta->gained.get(counter); };
    const PortDelta* recent = find_delta(history_.in_interval, port);
    if (knows(recent) && gained_too_much(counted, *recent, falls_in_interval(port))) {
      return Symptom{is_fall ? Kind::flapping_link : Kind::rising_errors, counted};
    }
    // What the baseline has already is no news.
    if (const PortDelta* since = find_delta(history_.since_baseline, port); knows(since)) {
      if (!gained_too_much(counted, *since, history_.falls_since_baseline.at(cable))) return std::nullopt;
      return Symptom{is_fall ? Kind::link_went_down : Kind::new_errors, counted};
    }
    if (is_over_threshold(counted, history_.falls.at(cable))) return Symptom{Kind::error_counters, counted};
    // A full counter hides all that came since. The total of discards says nothing anyway.
    const bool has_past = recent != nullptr || find_delta(history_.since_baseline, port) != nullptr;
    if (counted.is_full && (counted.threshold || has_past)) {
      findings_.unchecked(
          Topic::counters,
          fmt::format("{} of {}: it is full, stuck at its largest value, {}; {} clears it", to_string(counter),
                      to_string(counted.at), counted.value, evidence_.commands.clear(reading, {counter})),
          {evidence_.cable_at(port)});
    }
    return std::nullopt;
  }

  const Evidence& evidence_;
  const Thresholds& thresholds_ = evidence_.criteria.thresholds;
  const CounterSet watched_ = thresholds_.watched();
  const CounterHistory& history_ = evidence_.counters;
  Findings& findings_;
  std::map<PortRef, CableTrouble> troubles_;  // by the leading end
};

// One for each host. Since a baseline every restart counts.
void check_host_restarts(const Evidence& evidence, const CounterSweep& sweep, Findings& findings) {
  const CounterHistory& history = evidence.counters;
  std::map<std::string, Finding> by_host;
  for (const auto& [port, ever] : history.falls.cables()) {
    const PortDelta* since = find_delta(history.since_baseline, port);
    const bool is_dated = since != nullptr && since->gained.get(Counter::link_downed);
    const CableFalls falls = is_dated ? history.falls_since_baseline.at(port) : ever;
    const PortReading* reading = sweep.find(port);
    // A threshold from a file has judged the total already.
    if (!is_dated && evidence.criteria.thresholds.is_given(Counter::link_downed)) continue;
    if (falls.restarts <= (is_dated ? 0 : restarts_worth_a_notice) || evidence.is_switch(falls.restarted.node) ||
        reading == nullptr || evidence.cables.is_internal(port)) {
      continue;
    }
    const PlaceEnd adapter = evidence.node_at(falls.restarted.node);
    const Place host = adapter.host.empty() ? Place(AtNode{adapter}) : Place(AtHost{adapter.host});
    Finding& finding = by_host[to_string(host)];
    finding.subject = {host};
    finding.places.emplace_back(evidence.cable_at(port));
    finding.counters.push_back({static_cast<const LinkEnd&>(evidence.end_at(port)), Counter::link_downed,
                                reading->counters[Counter::link_downed], std::nullopt,
                                is_dated ? std::optional(falls.restarts) : std::nullopt});
    finding.weight = std::max<size_t>(finding.weight, falls.restarts);
    finding.problem = fmt::format("links went down{}, as they do in reboots and not with bad cables",
                                  is_dated ? since_baseline(evidence) : " often");
  }
  for (auto& [name, finding] : by_host) {
    finding.kind = Kind::rebooted_hosts;
    finding.details = {fmt::format("{} {}", name, count_of(finding.weight, "time"))};
    finding.advice = "if these hosts did not restart, see whether their cables were pulled or are loose";
    finding.cause = 0;
    findings.add(std::move(finding));
  }
}

void check_switch_restarts(const Evidence& evidence, Findings& findings) {
  for (const NodeIndex node : evidence.counters.falls_since_baseline.restarted_switches()) {
    findings.add(at_node(
        evidence, Kind::restarted_switch, node,
        fmt::format("it has restarted{}: its neighbours counted falls that it has forgotten", since_baseline(evidence)),
        "if nobody restarted it, look at its power and its log"));
  }
}

void note_unread_counters(const Evidence& evidence, const CounterSweep& sweep, Findings& findings) {
  if (const Failure* why = sweep.not_run()) return findings.unchecked(Topic::counters, "any counters: " + why->reason);
  const auto& scope = evidence.snapshot.scope;
  std::map<PortRef, std::vector<Place>> unread;  // by end port
  std::vector<Place> read_once;
  for (const PortRef port : ports_with_counters(evidence.graph)) {
    if (scope && !std::ranges::binary_search(*scope, port)) continue;
    const PortReading* reading = sweep.find(port);
    if (reading == nullptr || (reading->counters.known() & error_counters).empty()) {
      unread[evidence.graph.end_port(port)].emplace_back(evidence.cable_at(port));
    } else if (evidence.run.earlier != nullptr && find_delta(evidence.counters.in_interval, port) == nullptr) {
      read_once.emplace_back(evidence.cable_at(port));
    }
  }
  for (const auto& alike : group_by_cause(sweep.failures)) {
    std::vector<Place> ends, places;
    for (const Failure* failure : alike) {
      ends.emplace_back(AtPort{evidence.end_at(failure->at())});
      const auto cables = unread.extract(evidence.graph.end_port(failure->at()));
      std::ranges::move(cables ? cables.mapped() : std::vector{ends.back()}, back_inserter(places));
    }
    findings.unchecked(Topic::counters, fmt::format("the counters of {}: {}", to_string(ends), alike.front()->reason),
                       std::move(places));
  }
  std::vector<Place> others;
  for (auto& [end, cables] : unread) std::ranges::move(cables, back_inserter(others));
  if (!others.empty()) {
    findings.unchecked(Topic::counters,
                       fmt::format("the counters of {}: they were not read", count_of(others.size(), "port")), others);
  }
  if (read_once.empty()) return;
  findings.unchecked(Topic::counters,
                     fmt::format("whether errors rise on {}, which gave no counters before the interval",
                                 count_of(read_once.size(), "port")),
                     read_once);
}

}  // namespace

void check_counters(const Evidence& evidence, Findings& findings) {
  if (!evidence.snapshot.counters)
    return findings.unchecked(Topic::counters, "any counters: the file does not have them");
  const CounterSweep& sweep = *evidence.snapshot.counters;
  note_unread_counters(evidence, sweep, findings);
  if (evidence.counters.has_later_baseline) {
    findings.unchecked(Topic::baseline, "what the counters gained: the baseline is the later of the two");
  }
  CounterJudge judge(evidence, findings);
  for (const PortReading& reading : sweep.ports) judge.judge(reading);
  judge.report();
  if (!evidence.criteria.thresholds.of(Counter::link_downed)) return;
  check_host_restarts(evidence, sweep, findings);
  check_switch_restarts(evidence, findings);
}

}  // namespace ibx::check
