#pragma once

#include <string>
#include <vector>

#include "base/file.h"
#include "model/snapshot.h"
#include "wire/rate_floor.h"

namespace ibx {

// How a fabric should be cabled.
struct Baseline {
  static constexpr size_t max_plan_size = 64 * mebibyte;
  static constexpr size_t max_plan_cables = max_ports / 2;

  struct Member {
    std::string name;          // in a plan it may stand for several nodes, as a host's does for its adapters
    std::optional<Guid> guid;  // of the node or, in a plan, of a port
    std::string whole;         // the host or switch, where a plan has its adapter or chip in another cell
    // A plan has it under the title "HCA/Port". If it is a host, its "ports" count its adapters, until fit_plan().
    bool counts_adapters = false;
  };
  struct Cable {
    PortRef a, b;  // places in `members`; port 0 where a plan names an adapter and none of its ports
    RateFloor rate;
  };
  // A row of a plan that gives a port by its label, such as "1/2/1". The port's number depends on the switch.
  struct LabelledRow {
    struct LabelledEnd {
      PortRef at;         // a place in `members`; port 0 where there is a label
      std::string label;  // may be empty at one end
    };
    std::vector<LabelledEnd> ends;  // one for a spare port
    RateFloor rate;
    std::string why_unread;  // its entry in `unread_rows`
  };

  bool is_plan = false;
  std::optional<WallTime> accepted_at;  // if it is from `ibx accept`
  std::vector<Member> members;
  std::vector<Cable> cables;
  std::vector<PortRef> spare_ports;      // that a plan says have no cable; as the ends of `cables`
  std::vector<std::string> unread_rows;  // of a plan, which cannot be checked: "FILE:LINE: why"
  // Each is also among the unread rows. fit_plan() turns those that it can into cables and spare ports.
  std::vector<LabelledRow> labelled_rows;
  // The GUIDs of members' ports. A listing of ports has no node GUIDs, so its nodes are matched by these.
  std::vector<std::pair<NodeIndex, Guid>> port_guids;
  bool is_listing = false;
  std::vector<std::string> warnings;
  std::vector<Snapshot> snapshots;  // that it was made from, with the parts that the file has; none for a plan

  static Baseline of(const Graph& graph);
  // A further fabric. A node that is in several is one member, and a port keeps its first cable.
  void add(const Graph& graph);

  // The one that has most of this fabric's switches, or of its nodes if it has no switch; null if none has any.
  [[nodiscard]] const Snapshot* snapshot_of(const Graph& graph) const;
};

// How many of its switches `other` has too or, if it has none, how many of its nodes. Hosts can be on several fabrics.
size_t shared_switches(const Graph& graph, const Graph& other);

// Names that differ only in case or spacing give one key.
std::string name_key(std::string_view name);

}  // namespace ibx
