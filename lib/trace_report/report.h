// What `ibx trace` says of one fabric: the routes, how each cable on them is doing, and what is wrong there.
#pragma once

#include "check/diagnosis.h"
#include "check/scope.h"
#include "model/counter_delta.h"
#include "report/listings/cable_report.h"
#include "trace/survey.h"

namespace ibx::trace {

// One cable, in one direction. What was not read is absent.
struct HopFacts {
  LinkEnd from;
  std::optional<LinkEnd> to;
  LinkRate rate;
  std::optional<PortState> state;                // the lower of the two ends'
  std::vector<check::CounterEvidence> counters;  // the error counters of both ends that are not zero
  bool has_both_readings = false;
  std::optional<uint64_t> wait;  // the sender's PortXmitWait
  bool wait_is_full = false;
  std::optional<double> bytes_per_second, load, waits_per_second;  // in the interval
  std::optional<double> stalled;                                   // the same, as a share of the time
  std::optional<uint64_t> new_errors;                              // the same
  const check::Finding* finding = nullptr;                         // the worst on this cable
  std::vector<std::pair<LinkEnd, JudgedPort>> cable_ends;          // with --cables, those that were read

  // None if an end was not read and the other has none.
  [[nodiscard]] std::optional<uint64_t> errors() const;
};

struct WorstHop {
  size_t index = 0;
  std::string why;
};

// None if nothing sets one apart.
std::optional<WorstHop> worst_of(std::span<const HopFacts> hops);

struct SharedLink {
  routing::Hop hop;
  size_t routes = 0;
};

// It refers to the snapshot and the criteria, which must outlive it.
class TraceReport {
 public:
  TraceReport(const Snapshot& snapshot, Selection selection, Survey survey, const check::Criteria& criteria,
              const check::RunFacts& run);

  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  // The routes' own faults, and those of check's findings that lie on their cables.
  [[nodiscard]] const check::Examination& examination() const { return examination_; }
  // What the caller has concluded from examination(). Give it before asking for anything about hops.
  void set_verdict(check::Verdict verdict);
  [[nodiscard]] const check::Verdict& verdict() const { return verdict_; }
  // Whether a host that was not found may be behind a silent or dead port.
  [[nodiscard]] bool may_hide_hosts() const { return may_hide_hosts_; }
  // For a snapshot that is the subnet manager's view: whether a discovery could tell more.
  [[nodiscard]] bool needs_whole_fabric() const { return needs_whole_fabric_; }
  [[nodiscard]] bool has_interval() const { return has_interval_; }

  [[nodiscard]] LinkEnd end_at(PortRef port) const { return ends_.at(port); }
  // With the LID that was traced.
  [[nodiscard]] LinkEnd destination_of(const TracedPath& traced) const;
  [[nodiscard]] std::string why_it_ends(const TracedPath& traced) const;
  [[nodiscard]] HopFacts facts_of(const routing::Hop& hop) const;
  [[nodiscard]] std::vector<HopFacts> facts_of(const routing::Path& path) const;
  // The links between switches that more than one route crosses in one direction, the most shared first.
  [[nodiscard]] std::vector<SharedLink> shared_links() const;
  // One direction of each cable on the routes that has a finding, the worst first.
  [[nodiscard]] std::vector<routing::Hop> troubled_links() const;
  // In the interval, the busiest first. Those that were idle are left out.
  [[nodiscard]] std::vector<routing::Hop> busy_trunks() const;
  // The cables that the routes cross or may cross.
  [[nodiscard]] size_t cable_count() const;
  // What qualifies the result without being wrong, such as adaptive routing.
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] bool is_routed_adaptively(const routing::Path& path) const;

 private:
  void limit_to_routes(check::Examination& examination);
  void add_what_is_absent(const check::Findings& findings, check::Scope& scope);
  void judge(const Fault& fault, check::Examination& examination) const;
  void note_unknown_ends(check::Findings& findings) const;
  void add_cable_end(HopFacts& facts, PortRef port) const;
  void add_counters(HopFacts& facts, PortRef port) const;
  [[nodiscard]] const PortReading* reading_of(PortRef port) const;
  [[nodiscard]] std::optional<bool> adaptive_routing_at(NodeIndex node) const;

  const Snapshot& snapshot_;
  const NodeNameMap& names_;
  LinkEnds ends_{snapshot_.graph(), names_};
  std::optional<HardwareLimits> hardware_limits_;
  const Snapshot* earlier_;
  Selection selection_;
  Survey survey_;
  bool has_interval_;
  bool may_hide_hosts_ = false;
  bool needs_whole_fabric_ = false;
  std::vector<PortDelta> deltas_;
  check::Examination examination_;
  check::Verdict verdict_;
  std::map<PortRef, size_t> finding_at_;  // places in verdict_.findings
};

}  // namespace ibx::trace
