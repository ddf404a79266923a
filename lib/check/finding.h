// What rules find, and the verdict that is made of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "check/kinds.h"
#include "check/place.h"
#include "wire/pma_counter.h"
#include "wire/sm_info.h"

namespace ibx::check {

struct CounterEvidence {
  LinkEnd at;
  Counter counter;
  uint64_t value;
  std::optional<uint64_t> threshold;
  std::optional<uint64_t> gained;  // during the interval, or else since the baseline
  bool is_full = false;            // it has stuck at its largest value
  bool is_unbelievable = false;    // the device gave more than a port can count, so `value` is only a lower bound
  bool was_cleared = false;        // in the time over which it gained
};

// SymbolErrorCounter 77 (+3, threshold 10), PortRcvErrors 3 at "leaf1" port 3
std::string to_string(std::span<const CounterEvidence> counters);

// What may lie behind a fault that has no name, so that it could be a host that was asked about.
enum class MayHide : uint8_t { nothing, a_host, a_leaf };

// A rule builds it once. Scope, ignore lists and folding read its data, and never its words.
struct Finding {
  Kind kind;
  std::vector<Place> subject;  // what it is about, if that is not just `places`
  std::vector<Place> places;   // the cables, ports and nodes at which it shows

  // They speak of the subject without naming it.
  std::string problem;
  std::vector<std::string> details;
  std::string advice;

  std::vector<PlaceEnd> cuts_off;  // nodes elsewhere that are lost or hidden because of it
  MayHide may_hide = MayHide::nothing;
  std::string root;                 // of congestion: a stable name, such as "slow_host"
  std::vector<PlaceEnd> held_back;  // the ports that are stalled by it, those of hosts first. They are not at fault
  std::optional<LinkRate> rate, expected_rate;
  std::vector<CounterEvidence> counters;
  std::optional<uint64_t> cause;  // findings of one kind that a rule gives the same number are folded
  size_t weight = 1;              // of two findings of one kind, the heavier is listed first
  std::vector<Kind> also;         // of the milder findings on its cables that were folded into it

  [[nodiscard]] std::span<const Place> about() const { return subject.empty() ? places : subject; }
  [[nodiscard]] std::string subject_text() const { return to_string(about()); }
  [[nodiscard]] std::string message() const { return subject_text() + ": " + problem; }
  [[nodiscard]] std::vector<const PlaceEnd*> ends() const { return ends_of(places); }
  // The short names of the hosts whose own cable it is about or that it cuts off, in order.
  [[nodiscard]] std::vector<std::string> hosts() const;
};

// A Finding::cause that is the same for the same text.
inline uint64_t cause_named(const std::string& text) { return std::hash<std::string>()(text); }

enum class Topic : uint8_t {
  fabric,
  adapters,
  pcie,
  counters,
  partitions,
  baseline,
  cables,
  routes,
  managers,
  states,
  lids,
  rates,
  hosts,
  keys,
  count,  // not a topic
};
// A stable name, for JSON.
std::string_view to_string(Topic topic);

// Something that could not be checked.
struct Gap {
  Topic topic;
  std::string message;        // completes "could not check ..."
  std::vector<Place> places;  // none if it could be anywhere
};

// What rules add to.
struct Findings {
  std::vector<Finding> found;
  std::vector<Gap> gaps;

  void add(Finding finding) { found.push_back(std::move(finding)); }
  void unchecked(Topic topic, std::string message, std::vector<Place> places = {}) {
    gaps.push_back({topic, std::move(message), std::move(places)});
  }
};

// Its priority and state are unknown if it did not answer.
struct ManagerStanding {
  LinkEnd at;
  std::optional<uint8_t> priority;
  std::optional<SmState> state;
};

// Stable, for JSON and metrics: "master", "standby", "discovering", "not_active" or "unknown".
std::string_view state_name(const ManagerStanding& manager);

struct Verdict {
  size_t nodes = 0, links = 0, ports_read = 0;
  std::optional<WallTime> accepted;  // when the fabric that it was held to was accepted
  bool can_accept = false;           // the run has a state folder
  std::optional<LinkEnd> master_sm;
  std::optional<std::vector<ManagerStanding>> managers;  // masters first, then by priority; none if not asked
  std::vector<Finding> findings;                         // worst first
  std::vector<Gap> unchecked;
  std::vector<Finding> ignored;  // known faults, which are only counted
};

}  // namespace ibx::check
