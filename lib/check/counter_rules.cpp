// Error counters that are over their thresholds or rising, and links that went down in the interval or since the
// baseline.
#include <algorithm>

#include "base/text.h"
#include "check/fabric_check.h"
#include "check/reboots.h"
#include "model/counter_delta.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

struct Symptom {
  Kind kind;
  CounterEvidence evidence;
  bool was_cleared = false;  // in the time over which it gained
};

// What the two ends of one cable have counted.
struct CableTrouble {
  std::vector<Symptom> symptoms;
  std::vector<std::string> clearing;  // the commands that zero them
  Duration watched_for{};
};

bool is_over(const CounterEvidence& evidence) { return evidence.threshold && evidence.value > *evidence.threshold; }
bool has_risen(const CounterEvidence& evidence) { return evidence.gained.value_or(0) != 0; }

std::string remedy_for(const Commands& commands, Counter counter) {
  switch (counter) {
    case Counter::link_downed:
      return "unless a node was restarting, reseat or replace the cable";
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

// SymbolErrorCounter 77 (threshold 10), PortRcvErrors 3 (+3) at "leaf1" port 3
std::string evidence_text(std::span<const Symptom> symptoms) {
  std::string text;
  for (size_t i = 0; i < symptoms.size(); ++i) {
    const CounterEvidence& one = symptoms[i].evidence;
    std::vector<std::string> notes;
    if (has_risen(one)) notes.push_back(fmt::format("+{}", one.gained.value_or(0)));
    if (symptoms[i].was_cleared) notes.back() += " since it was cleared";
    if (is_over(one)) notes.push_back(fmt::format("threshold {}", one.threshold.value_or(0)));
    if (one.is_full) notes.emplace_back("full");
    text += fmt::format("{} {} ({})", to_string(one.counter), one.value, join(notes, ", "));
    const bool is_last = i + 1 == symptoms.size();
    if (!is_last && to_string(symptoms[i + 1].evidence.at) == to_string(one.at)) {
      text += ", ";
    } else {
      text += fmt::format(" at {}{}", to_string(one.at), is_last ? "" : "; ");
    }
  }
  return text;
}

void report_trouble(FabricCheck& check, PortRef port, const CableTrouble& trouble) {
  const Symptom& worst = *std::ranges::min_element(trouble.symptoms, [](const Symptom& a, const Symptom& b) {
    return std::tie(a.kind, b.evidence.gained) < std::tie(b.kind, a.evidence.gained);
  });
  const Kind kind = worst.kind;
  const uint64_t gained = worst.evidence.gained.value_or(0);
  const double seconds = to_seconds(trouble.watched_for);
  const std::string clearing = join(trouble.clearing, " and ");
  std::string problem = "errors over threshold";
  std::string advice = remedy_for(check.commands, worst.evidence.counter);
  if (kind == Kind::flapping_link) {
    problem = fmt::format("went down {} in {:.1f} s", count_of(gained, "time"), seconds);
  } else if (kind == Kind::rising_errors) {
    problem = fmt::format("errors rose in {:.1f} s", seconds);
  } else if (kind == Kind::link_went_down) {
    problem = fmt::format("went down {} since the baseline", count_of(gained, "time"));
  } else if (kind == Kind::new_errors) {
    problem = "errors rose since the baseline";
  } else if (std::ranges::any_of(trouble.symptoms, [](const Symptom& one) { return one.evidence.is_full; })) {
    problem += ", and a counter is full";
    advice = fmt::format("a full counter counts no more, so clear it with {}; if errors return, {}", clearing, advice);
  } else if (worst.evidence.gained) {
    problem += fmt::format(", but steady for {:.1f} s", seconds);
    advice = fmt::format("clear them with {}; if they return, {}", clearing, advice);
  } else {
    advice = fmt::format("if --interval 10 shows them rising, {}; {} clears them", advice, clearing);
  }
  Finding& finding = check.report_link(kind, port, std::move(problem), std::move(advice));
  finding.details.push_back(evidence_text(trouble.symptoms));
  finding.reach = kind == Kind::error_counters ? worst.evidence.value : gained;
  for (const Symptom& symptom : trouble.symptoms) finding.counters.push_back(symptom.evidence);
}

// Takes what a counter gained into the evidence, and gives whether that is a fault.
bool gained_too_much(Symptom& symptom, const PortDelta* delta) {
  CounterEvidence& evidence = symptom.evidence;
  const Counter counter = evidence.counter;
  const auto gained = delta != nullptr ? delta->gained.get(counter) : std::nullopt;
  if (!gained) return false;
  evidence.gained = gained;
  symptom.was_cleared = has_risen(evidence) && delta->reset.contains(counter);
  const bool should_never_move = counter == Counter::link_downed || physical_error_counters.contains(counter);
  return has_risen(evidence) && (should_never_move || is_over(evidence));
}

class CounterJudge {
 public:
  CounterJudge(FabricCheck& check, const CounterSweep& sweep, std::span<const PortDelta> in_interval,
               std::span<const PortDelta> since_baseline)
      : check_(check), sweep_(sweep), in_interval_(in_interval), since_baseline_(since_baseline) {}

  void judge(const PortReading& reading) {
    const CounterSet moved = reading.counters.nonzero();
    if (moved.empty()) return;
    const Thresholds::History history = history_of(reading);
    CounterSet bad;
    for (const Counter counter : moved) {
      const auto symptom = examine(reading, counter, history);
      if (!symptom) continue;
      bad.add(counter);
      troubles_[check_.leading_end(reading.port)].symptoms.push_back(*symptom);
    }
    if (bad.empty()) return;
    CableTrouble& trouble = troubles_[check_.leading_end(reading.port)];
    trouble.clearing.push_back(check_.commands.clear(reading, bad));
    if (const PortDelta* delta = find_delta(in_interval_, reading.port)) trouble.watched_for = delta->elapsed;
  }

  void report() {
    for (const auto& [port, trouble] : troubles_) report_trouble(check_, port, trouble);
    if (!reboots_.empty()) report_reboots();
  }

 private:
  [[nodiscard]] Thresholds::History history_of(const PortReading& reading) const {
    const Graph& graph = check_.graph;
    const auto peer = graph.port(reading.port).peer;
    Thresholds::History history{
        reading.counters[Counter::link_downed],
        graph.node(reading.port.node).is_switch() && !(peer && graph.node(peer->node).is_switch())};
    const auto downs_ever = [this](PortRef port) {
      const PortReading* other = sweep_.find(port);
      return other != nullptr ? other->counters.get(Counter::link_downed) : std::nullopt;
    };
    history.was_rebooted = is_down_too_often(history) && !reading.counters.saturated().contains(Counter::link_downed) &&
                           are_reboots(check_, reading.port, downs_ever);
    return history;
  }

  [[nodiscard]] bool is_down_too_often(Thresholds::History history) const {
    history.was_rebooted = false;
    return history.link_downed > check_.criteria.thresholds.of(Counter::link_downed, history).value_or(UINT64_MAX);
  }

  [[nodiscard]] uint64_t reboots_since_baseline(PortRef either_end) const {
    const auto downs_since = [this](PortRef port) {
      const PortDelta* delta = find_delta(since_baseline_, port);
      return delta != nullptr ? delta->gained.get(Counter::link_downed) : std::nullopt;
    };
    return are_reboots(check_, either_end, downs_since) ? downs_since(check_.leading_end(either_end)).value_or(0) : 0;
  }

  std::optional<Symptom> examine(const PortReading& reading, Counter counter, const Thresholds::History& history) {
    const auto threshold = check_.criteria.thresholds.of(counter, history);
    if (!threshold) return std::nullopt;
    const PortRef port = reading.port;
    const bool is_down = counter == Counter::link_downed;
    Symptom symptom{is_down ? Kind::flapping_link : Kind::rising_errors,
                    {check_.end_at(port), counter, reading.counters[counter], threshold, std::nullopt,
                     reading.counters.saturated().contains(counter)}};
    const CounterEvidence& evidence = symptom.evidence;
    if (gained_too_much(symptom, find_delta(in_interval_, port))) return symptom;

    // What the baseline has already is no news.
    if (const PortDelta* since = find_delta(since_baseline_, port); since != nullptr && since->gained.get(counter)) {
      if (!gained_too_much(symptom, since)) return std::nullopt;
      const uint64_t reboots = reboots_since_baseline(port);
      if (reboots != 0 && is_down) return note_reboots(port, evidence);
      if (since->gained[counter] <= errors_from_downs(counter, reboots)) return std::nullopt;
      symptom.kind = is_down ? Kind::link_went_down : Kind::new_errors;
      return symptom;
    }
    symptom.kind = Kind::error_counters;
    if (is_over(evidence)) return symptom;
    if (is_down && history.was_rebooted) return note_reboots(port, evidence);
    if (evidence.is_full) {
      check_.verdict.unchecked.push_back(
          {"counters",
           fmt::format("{} of {}: it is full, stuck at its largest value, {}; {} clears it", to_string(counter),
                       to_string(evidence.at), evidence.value, check_.commands.clear(reading, {counter})),
           evidence.at.guid});
    }
    return std::nullopt;
  }

  std::optional<Symptom> note_reboots(PortRef port, const CounterEvidence& evidence) {
    if (port == check_.leading_end(port)) reboots_.emplace_back(port, evidence);
    return std::nullopt;
  }

  void report_reboots() {
    Finding& finding =
        check_.report(Kind::rebooted_hosts, "", {}, "",
                      "if these hosts did not restart, see whether their cables were pulled or are loose");
    std::map<std::string, uint64_t, decltype(&naturally_before)> times(naturally_before);
    bool is_since_baseline = true;
    for (auto& [port, evidence] : reboots_) {
      const NodeIndex adapter = check_.graph.port(port).peer.value_or(port).node;
      const Host* host = check_.hosts().host_of[adapter];
      const bool has_gain = has_risen(evidence);
      uint64_t& most = times[to_string(host != nullptr ? LinkEnd{host->name} : check_.node_at(adapter))];
      most = std::max(most, has_gain ? evidence.gained.value_or(0) : evidence.value);
      is_since_baseline &= has_gain;
      evidence.threshold.reset();
      finding.ends.insert(finding.ends.end(), {evidence.at, check_.far_end(port)});
      finding.counters.push_back(evidence);
    }
    std::vector<std::string> hosts;
    for (const auto& [name, count] : times) hosts.push_back(fmt::format("{} {}", name, count_of(count, "time")));
    finding.subject = count_of(hosts.size(), "host");
    finding.problem = fmt::format("links went down {}, as they do in reboots and not with bad cables",
                                  is_since_baseline ? "since the baseline" : "often");
    finding.details.push_back(some_of(std::move(hosts)));
  }

  FabricCheck& check_;
  const CounterSweep& sweep_;
  std::span<const PortDelta> in_interval_, since_baseline_;
  std::map<PortRef, CableTrouble> troubles_;                  // by the leading end
  std::vector<std::pair<PortRef, CounterEvidence>> reboots_;  // at switches' ports
};

std::vector<PortDelta> deltas_since_baseline(FabricCheck& check, const CounterSweep& sweep) {
  const Snapshot* baseline = check.baseline_snapshot;
  if (baseline == nullptr || !baseline->counters) return {};
  // Each counter that has grown would pass for cleared and grown again.
  if (baseline->time && check.snapshot.time && *baseline->time > *check.snapshot.time) {
    check.verdict.unchecked.push_back({"baseline", "what the counters gained: the baseline is the later of the two"});
    return {};
  }
  return deltas_between(*baseline->counters, sweep);
}

void note_unread_counters(FabricCheck& check, const CounterSweep& sweep) {
  std::vector<Gap>& gaps = check.verdict.unchecked;
  if (const Failure* why = sweep.not_run()) return gaps.push_back({"counters", "any counters: " + why->reason});
  for (const Failure& failure : sweep.failures) {
    gaps.push_back({"counters",
                    fmt::format("the counters of {}: {}", to_string(check.end_at(failure.at())), failure.reason),
                    check.end_at(failure.at()).guid});
  }
}

}  // namespace

void check_counters(FabricCheck& check) {
  if (!check.snapshot.counters) {
    return check.verdict.unchecked.push_back({"counters", "any counters: the file does not have them"});
  }
  const CounterSweep& sweep = *check.snapshot.counters;
  note_unread_counters(check, sweep);
  const Snapshot* earlier = check.circumstances.earlier;
  const auto deltas =
      earlier != nullptr && earlier->counters ? deltas_between(*earlier->counters, sweep) : std::vector<PortDelta>();
  const auto since_baseline = deltas_since_baseline(check, sweep);
  CounterJudge judge(check, sweep, deltas, since_baseline);
  for (const PortReading& reading : sweep.ports) judge.judge(reading);
  judge.report();
  if (const size_t once = sweep.ports.size() - deltas.size(); earlier != nullptr && once != 0) {
    check.verdict.unchecked.push_back(
        {"counters",
         fmt::format("whether errors rise on {}, which gave no counters before the interval", count_of(once, "port"))});
  }
}

}  // namespace ibx::check
