#include "history/event_tracker.h"

#include <algorithm>

#include "check/evidence/evidence.h"
#include "check/folding.h"

namespace ibx::history {
namespace {

using check::Finding;
using check::Kind;

bool is_among(Kind kind, std::initializer_list<Kind> kinds) { return std::ranges::count(kinds, kind) != 0; }

// Counters tell that it happened, and it is over.
bool is_momentary(Kind kind) {
  return is_among(kind, {Kind::link_went_down, Kind::rebooted_hosts, Kind::restarted_switch});
}

// A link on its way back passes through these.
bool is_unusable(Kind kind) {
  return is_among(kind, {Kind::inactive_link, Kind::missing_lid, Kind::silent_node, Kind::bad_answer});
}

bool is_loss(Kind kind) { return is_among(kind, {Kind::missing_node, Kind::missing_link}) || is_unusable(kind); }

// Totals say nothing of when: what they gain is a finding of its own.
bool is_undated(const Finding& finding) {
  return finding.kind == Kind::error_counters ||
         (finding.kind == Kind::rebooted_hosts && !finding.counters.front().gained);
}

bool is_out_of_sight(Kind kind, EndKey end, const Graph& graph, const Graph& remembered) {
  const auto [guid, port] = end;
  if (!remembered.find(guid) || kind == Kind::new_errors) return false;
  if (!graph.find(guid)) return true;
  const auto was = remembered.find(guid, port), is = graph.find(guid, port);
  return kind != Kind::missing_node && was && is && remembered.port(*was).peer && !graph.node(is->node).is_linked(port);
}

// Where a cable's counters have moved, they say how often it fell by itself, which is never if a node restarted.
void take_counted_falls(Event& event, const check::Evidence& evidence) {
  const auto& counted = evidence.counters.falls_since_baseline.cables();
  const std::vector<check::Place>& places = event.finding.places;
  for (size_t i = 0; i < places.size() && !counted.empty(); ++i) {
    const auto* cable = std::get_if<check::AtCable>(&places[i]);
    if (cable == nullptr) continue;
    const auto [guid, number] = key_of(cable->a);
    const auto port = evidence.graph.find(guid, number);
    if (!port) continue;
    const auto falls = counted.find(evidence.leading_end(*port));
    if (falls == counted.end()) continue;
    event.falls.resize(places.size());
    event.falls[i] = static_cast<uint32_t>(std::min<uint64_t>(falls->second.own, UINT32_MAX));
  }
  if (std::ranges::all_of(event.falls, [](uint32_t count) { return count == 0; })) event.falls.clear();
}

// Until its counters can be read, a cable that is lost alone has fallen once. Those of a node that is gone have not.
void presume_falls(Event& event) {
  const Finding& finding = event.finding;
  const bool is_lone = finding.kind == Kind::missing_node && finding.places.size() == 1 && finding.cuts_off.empty();
  if (event.began_after && (is_lone || finding.kind == Kind::missing_link))
    event.falls.assign(finding.places.size(), 1);
}

void add_gains(Finding& burst, const Finding& more) {
  for (const check::CounterEvidence& counted : more.counters) {
    const auto known = std::ranges::find_if(burst.counters, [&](const check::CounterEvidence& one) {
      return one.counter == counted.counter && key_of(one.at) == key_of(counted.at);
    });
    if (known == burst.counters.end()) {
      burst.counters.push_back(counted);
    } else {
      const uint64_t gained = known->gained.value_or(0) + counted.gained.value_or(0);
      *known = counted;
      known->gained = gained;
    }
  }
  if (burst.places.size() == 1) burst.details = {to_string(burst.counters)};
}

}  // namespace

std::set<EventTracker::Symptom> EventTracker::symptoms_of(const Finding& finding) {
  std::set<Symptom> symptoms;
  const bool is_of_fabric = facts_of(finding.kind).concerns == check::Concerns::every_node &&
                            !finding.subject.empty() &&
                            std::holds_alternative<check::AtFabric>(finding.subject.front());
  std::vector<Kind> kinds = finding.also;
  if (!is_of_fabric) kinds.push_back(finding.kind);
  for (const Kind kind : kinds) {
    for (const check::Place& place : finding.places) {
      const auto ends = check::ends_of({&place, 1});
      for (const check::PlaceEnd* end : ends) {
        // The first end of a missing node's cable is the one that is still there.
        const bool is_its_own = kind != Kind::missing_node || end == ends.back();
        if (is_its_own && !end->is_unknown() && !is_momentary(kind)) symptoms.emplace(kind, key_of(*end));
      }
    }
  }
  if (!is_momentary(finding.kind) && (is_of_fabric || symptoms.empty())) symptoms.emplace(finding.kind, EndKey());
  return symptoms;
}

void EventTracker::index(Lasting& lasting) {
  for (const Symptom& symptom : lasting.symptoms) {
    holders_[symptom] = &lasting;
    if (is_loss(symptom.first)) losses_[symptom.second] = &lasting;
  }
  for (const check::PlaceEnd& node : lasting.event.finding.cuts_off) {
    if (is_loss(lasting.event.finding.kind)) losses_[key_of(node.node())] = &lasting;
  }
}

void EventTracker::resume(Event event) {
  std::set<Symptom> symptoms = symptoms_of(event.finding);
  index(lasting_.emplace_back(Lasting{std::move(event), std::move(symptoms)}));
}

std::vector<const Event*> EventTracker::lasting() const {
  std::vector<const Event*> events;
  for (const Lasting& one : lasting_) events.push_back(&one.event);
  return events;
}

EventTracker::Lasting* EventTracker::loss_behind(const Finding& finding) const {
  for (const check::PlaceEnd* end : finding.ends()) {
    const auto [guid, port] = key_of(*end);
    // A whole node is concerned by the loss of any of its ports.
    const auto first = losses_.lower_bound({guid, 0});
    if (first == losses_.end() || first->first.first != guid) continue;
    if (port == 0 || first->first.second == 0) return first->second;
    if (const auto own = losses_.find({guid, port}); own != losses_.end()) return own->second;
  }
  return nullptr;
}

bool EventTracker::joins_an_event(const Finding& finding) {
  const std::set<Symptom> symptoms = symptoms_of(finding);
  for (const Symptom& symptom : symptoms) {
    const auto holder = holders_.find(symptom);
    if (holder == holders_.end() || symptom.first != finding.kind) continue;
    holder->second->symptoms.insert(symptoms.begin(), symptoms.end());
    if (Finding& first = holder->second->event.finding; first.kind == Kind::new_errors) add_gains(first, finding);
    return true;
  }
  const bool comes_with_return =
      is_unusable(finding.kind) || is_momentary(finding.kind) || finding.kind == Kind::new_errors;
  Lasting* const loss = comes_with_return ? loss_behind(finding) : nullptr;
  if (loss != nullptr && is_unusable(finding.kind)) loss->symptoms.insert(symptoms.begin(), symptoms.end());
  return loss != nullptr;
}

std::vector<Event> EventTracker::update(check::Examination examination, const Sweep& sweep) {
  const check::Evidence& evidence = *examination.evidence;
  std::vector<Finding>& found = examination.findings.found;
  std::erase_if(found, is_undated);
  const bool has_no_master = std::ranges::count(found, Kind::no_master_sm, &Finding::kind) != 0;
  std::set<Symptom> present;
  for (const Finding& finding : found) present.merge(symptoms_of(finding));
  // The loss of the master is told by the lack of one, and then by the one that takes over.
  std::erase_if(found, [&](const Finding& finding) {
    return joins_an_event(finding) || (has_no_master && finding.kind == Kind::missing_sm);
  });

  std::vector<Event> news;
  for (auto& [event, symptoms] : lasting_) {
    if (is_loss(event.finding.kind)) {
      const std::vector<uint32_t> before = event.falls;
      take_counted_falls(event, evidence);
      // A cable that has been back has events of its own.
      for (size_t i = 0; i < event.falls.size(); ++i) {
        const auto ends = check::ends_of({&event.finding.places[i], 1});
        const auto is_lost = [this](const check::PlaceEnd* end) { return has_as_lost(key_of(*end)); };
        if (std::ranges::none_of(ends, is_lost)) event.falls[i] = before.empty() ? 0 : before[i];
      }
    }
    std::erase_if(symptoms, [&](const Symptom& symptom) {
      const bool needs_master = has_no_master && facts_of(symptom.first).concerns == check::Concerns::every_node;
      return !present.contains(symptom) && !needs_master &&
             !is_out_of_sight(symptom.first, symptom.second, evidence.graph, sweep.remembered);
    });
    if (!symptoms.empty()) continue;
    event.ended = std::max(sweep.time, event.began);
    news.push_back(std::move(event));
  }
  lasting_.remove_if([](const Lasting& one) { return one.symptoms.empty(); });

  uint32_t number = 0;
  for (Finding& finding : check::fold(std::move(found), &evidence)) {
    Event event{
        .finding = std::move(finding), .began = sweep.time, .began_after = sweep.time_before, .number = number++};
    presume_falls(event);
    if (is_loss(event.finding.kind) || is_momentary(event.finding.kind)) take_counted_falls(event, evidence);
    if (is_momentary(event.finding.kind)) event.ended = event.began;
    if (!event.ended) lasting_.push_back({event, symptoms_of(event.finding)});
    news.push_back(std::move(event));
  }
  holders_.clear();
  losses_.clear();
  for (Lasting& one : lasting_) index(one);
  return news;
}

}  // namespace ibx::history
