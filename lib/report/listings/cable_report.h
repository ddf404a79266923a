// The reports of `ibx cables`.
#pragma once

#include "model/analysis/hardware_limits.h"
#include "model/cables.h"
#include "model/node_choice.h"
#include "report/link_end.h"

namespace ibx {

struct JudgedPort : PortFacts {
  std::vector<Trouble> troubles;
};

// A cable of which at least one end was read.
struct JudgedCable {
  PortRef near;  // the switch's end, on a link to a host; of the worst plane, where it has several
  std::optional<PortRef> far;
  std::vector<JudgedPort> ends;  // the worst first; a switch has one for each plane
};

// Which cables a report is about; by default, all.
struct CableChoice {
  NodeChoice nodes;
  std::optional<PortNumber> port;  // only this one of each node, even if it has no link

  // Both ends of each, on all planes, in order.
  [[nodiscard]] std::vector<PortRef> ends_in(const Graph& graph) const;
};

class CableReport {
 public:
  // With `earlier`, the rates that it shows are those since then.
  CableReport(const Snapshot& snapshot, const Snapshot* earlier, const HardwareLimits& limits, const NodeNameMap& names,
              const CableChoice& choice = {});

  [[nodiscard]] std::span<const JudgedCable> cables() const { return cables_; }  // worst first

  // The verdict, then every troubled cable and at most so many others.
  void write_table(Output& out, size_t most_untroubled = SIZE_MAX) const;
  // All that is known of each end.
  void write_details(Output& out) const;
  // The member "ports".
  void write_json(JsonWriter& json) const;
  static void write_csv_titles(Output& out);
  void write_csv_rows(Output& out) const;

 private:
  using Badness = std::tuple<int, double, double, double>;

  [[nodiscard]] Badness badness_of(const JudgedPort& end) const;
  [[nodiscard]] ErrorRates rates_of(const PortFacts& port) const;
  [[nodiscard]] LinkEnd end_at(std::optional<PortRef> port) const;
  [[nodiscard]] const PortDetails* details_of(PortRef port) const;
  void put_worst_first();
  void write_verdict(Output& out) const;
  void write_end_details(Output& out, const JudgedPort& port) const;
  void write_port(JsonWriter& json, const JudgedPort& port) const;

  const Snapshot& snapshot_;
  LinkEnds ends_;
  Cables plugged_;
  bool shows_recent_;
  size_t unread_ = 0;  // chosen cables of which neither end was read
  std::vector<JudgedCable> cables_;
};

// One port on one line: "raw 3e-09, effective 0, symbol 0; NVIDIA MMA4Z00-NS MT2300, 58 C, -1.0 dBm".
std::string summary_of(const PortFacts& port);
// These rates, its counts, its module and its troubles, as members of an open object.
void write_members(JsonWriter& json, const PortFacts& port, const ErrorRates& rates, std::span<const Trouble> troubles);

// How a verdict ends if something is missing: ", 3 not read; INCOMPLETE, 2 failures". Otherwise empty.
std::string unread_text(const Snapshot& snapshot, size_t unread);
// Under a table that has only `most` of its untroubled rows.
void write_rows_left_out(Output& out, size_t untroubled, size_t most);

// A member that is null where the device left its text empty.
void write_text_or_null(JsonWriter& json, std::string_view name, std::string_view text);

// A line for each node that does not give all that was asked; many with one reason share a line.
std::vector<std::string> describe_unsupported(const Snapshot& snapshot, const NodeNameMap& names);
// The member "not_supported".
void write_json_unsupported(JsonWriter& json, const Snapshot& snapshot, const NodeNameMap& names);

}  // namespace ibx
