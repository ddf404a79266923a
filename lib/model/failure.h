#pragma once

#include <string>

#include "model/graph.h"

namespace ibx {

// Something that could not be learned of a fabric.
struct Failure {
  enum class Step : uint8_t { discovery, counters, partitions, tables, hardware, security, groups };

  enum class Kind : uint8_t {
    no_answer,
    refused,         // an error status
    bad_data,        // an answer that cannot be true
    local_port,      // sending failed, or the port is gone
    duplicate_guid,  // the node behind `behind` has the GUID of `node`, and is left out of the graph
    hop_limit,       // a link that no directed route can cross
    too_large,       // past max_nodes or max_ports
    link_changed,    // the link at `behind` went down during the walk, and may have come back
    unreachable,     // the way there kept failing, so nothing is known against the node
    no_lid,          // not asked: no subnet manager has set it up
    not_active,      // not asked: its link carries only SMPs
    duplicate_lid,   // the answer could be another port's
    lid_changed,     // the port's LID changed while it was read
    not_run,         // the whole step
    no_key,          // not asked: its key is unknown
    limited_member,  // not asked: it shares no partition with the local port, or both are limited members
  };

  // Where a link led before it went. That node may no longer be in the graph.
  struct FarEnd {
    Guid guid{};
    PortNumber port = 0;
    std::optional<NodeDescription> description;
  };

  Kind kind = Kind::no_answer;
  std::optional<PortRef> behind;   // the port that leads to it, where discovery asked another than the local node
  std::optional<NodeIndex> node;   // who was asked, where that is known
  std::optional<Route> route;      // where it was asked by one
  std::string attribute;           // "NodeInfo"; empty where nothing was asked
  std::optional<PortNumber> port;  // which port was asked about
  std::string reason;              // "no answer"
  std::optional<FarEnd> far_end;   // of a link that changed, if it had been crossed; of a silent one, by the SA
  Step step = Step::discovery;

  // Port 0 stands for the whole node.
  static Failure of_counters(Kind kind, PortRef at, std::string reason);
  [[nodiscard]] PortRef at() const { return {node.value_or(0), port.value_or(0)}; }
};

// Stable names, for JSON and files: "counters", "no_answer".
std::string_view to_string(Failure::Step step);
std::string_view to_string(Failure::Kind kind);

}  // namespace ibx
