// Error counters that are over their thresholds or rising, and links that went down in the interval.
#include <algorithm>

#include "base/text.h"
#include "check/fabric_check.h"
#include "model/counter_delta.h"
#include "model/names.h"

namespace ibx::check {
namespace {

// What the two ends of one cable have counted.
struct CableTrouble {
  std::vector<CounterEvidence> counters;
  std::vector<std::string> clearing;  // the commands that zero them
  Duration watched_for{};
};

bool is_over(const CounterEvidence& evidence) { return evidence.threshold && evidence.value > *evidence.threshold; }
bool has_risen(const CounterEvidence& evidence) { return evidence.gained.value_or(0) != 0; }

Kind kind_of(const CounterEvidence& evidence) {
  if (!has_risen(evidence)) return Kind::error_counters;
  return evidence.counter == Counter::link_downed ? Kind::flapping_link : Kind::rising_errors;
}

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
std::string evidence_text(std::span<const CounterEvidence> counters) {
  std::string text;
  for (size_t i = 0; i < counters.size(); ++i) {
    const CounterEvidence& one = counters[i];
    std::vector<std::string> notes;
    if (has_risen(one)) notes.push_back(fmt::format("+{}", one.gained.value_or(0)));
    if (is_over(one)) notes.push_back(fmt::format("threshold {}", one.threshold.value_or(0)));
    text += fmt::format("{} {} ({})", to_string(one.counter), one.value, join(notes, ", "));
    const bool is_last = i + 1 == counters.size();
    if (!is_last && to_string(counters[i + 1].at) == to_string(one.at)) {
      text += ", ";
    } else {
      text += fmt::format(" at {}{}", to_string(one.at), is_last ? "" : "; ");
    }
  }
  return text;
}

void report_trouble(FabricCheck& check, PortRef port, CableTrouble trouble) {
  const CounterEvidence& worst = *std::ranges::min_element(trouble.counters, {}, kind_of);
  const Kind kind = kind_of(worst);
  const double seconds = to_seconds(trouble.watched_for);
  std::string problem = "errors over threshold";
  std::string advice = remedy_for(check.commands, worst.counter);
  if (kind == Kind::flapping_link) {
    problem = fmt::format("went down {} in {:.1f} s", count_of(worst.gained.value_or(0), "time"), seconds);
  } else if (kind == Kind::rising_errors) {
    problem = fmt::format("errors rose in {:.1f} s", seconds);
  } else if (worst.gained) {
    problem += fmt::format(", but steady for {:.1f} s", seconds);
    advice = fmt::format("clear them with {}; if they return, {}", join(trouble.clearing, " and "), advice);
  } else {
    advice =
        fmt::format("if --interval 10 shows them rising, {}; {} clears them", advice, join(trouble.clearing, " and "));
  }
  Finding& finding = check.report_link(kind, port, std::move(problem), std::move(advice));
  finding.details.push_back(evidence_text(trouble.counters));
  finding.reach = kind == Kind::error_counters ? worst.value : worst.gained.value_or(0);
  finding.counters = std::move(trouble.counters);
}

class CounterJudge {
 public:
  explicit CounterJudge(FabricCheck& check) : check_(check) {}

  void judge(const PortReading& reading, const PortDelta* delta) {
    const CounterSet moved = reading.counters.nonzero();
    if (moved.empty()) return;
    const Graph& graph = check_.graph;
    const auto peer = graph.port(reading.port).peer;
    const Thresholds::History history{
        reading.counters[Counter::link_downed],
        graph.node(reading.port.node).is_switch() && !(peer && graph.node(peer->node).is_switch())};
    CounterSet bad;
    for (const Counter counter : moved) {
      const CounterEvidence evidence{check_.end_at(reading.port), counter, reading.counters[counter],
                                     check_.criteria.thresholds.of(counter, history),
                                     delta != nullptr ? delta->gained.get(counter) : std::nullopt};
      const bool should_never_move = counter == Counter::link_downed || physical_error_counters.contains(counter);
      if (is_over(evidence) || (evidence.threshold && should_never_move && has_risen(evidence))) {
        bad.add(counter);
        CableTrouble& trouble = troubles_[check_.leading_end(reading.port)];
        trouble.counters.push_back(evidence);
        if (delta != nullptr) trouble.watched_for = delta->elapsed;
      } else if (evidence.threshold && reading.counters.saturated().contains(counter)) {
        check_.verdict.unchecked.push_back(
            {"counters",
             fmt::format("{} of {}: it is stuck at its largest value, {}; {} clears it", to_string(counter),
                         to_string(evidence.at), evidence.value, check_.commands.clear(reading, {counter}))});
      }
    }
    if (!bad.empty())
      troubles_[check_.leading_end(reading.port)].clearing.push_back(check_.commands.clear(reading, bad));
  }

  void report() {
    for (auto& [port, trouble] : troubles_) report_trouble(check_, port, std::move(trouble));
  }

 private:
  FabricCheck& check_;
  std::map<PortRef, CableTrouble> troubles_;  // by the leading end
};

void note_unread_counters(FabricCheck& check, const CounterSweep& sweep) {
  std::vector<Gap>& gaps = check.verdict.unchecked;
  if (const Failure* why = sweep.not_run()) return gaps.push_back({"counters", "any counters: " + why->reason});
  for (const Failure& failure : sweep.failures) {
    gaps.push_back(
        {"counters", fmt::format("the counters of {}: {}", to_string(check.end_at(failure.at())), failure.reason)});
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
  CounterJudge judge(check);
  for (const PortReading& reading : sweep.ports) judge.judge(reading, find_delta(deltas, reading.port));
  judge.report();
  if (const size_t once = sweep.ports.size() - deltas.size(); earlier != nullptr && once != 0) {
    check.verdict.unchecked.push_back(
        {"counters",
         fmt::format("whether errors rise on {}, which gave no counters before the interval", count_of(once, "port"))});
  }
}

}  // namespace ibx::check
