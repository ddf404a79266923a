// How the fabrics should be, as `ibx accept` has recorded it.
#pragma once

#include "config/node_name_map.h"
#include "model/baseline.h"

namespace ibx::history {

struct AcceptedManager {
  PortRef at;  // a place among the members
  Guid port_guid{};
  uint8_t priority = 0;
  bool is_master = false;
};

// Its cables with their rates, and its subnet managers. It may be made of parts from plans and from the fabric.
struct AcceptedFabric {
  std::string name;  // the port or the file that it came from; only for people
  WallTime time;
  Baseline cabling;                            // with no snapshots
  std::vector<std::optional<NodeType>> types;  // by member; a plan does not give them
  std::vector<AcceptedManager> managers;

  static AcceptedFabric of(const Snapshot& snapshot);
  static AcceptedFabric of_plan(Baseline plan, std::string name);

  // A fabric is known by its switches.
  [[nodiscard]] bool describes(const Snapshot& snapshot, const NodeNameMap& names) const;
  // What the judge holds one of these fabrics to.
  [[nodiscard]] Baseline as_baseline(std::span<const Snapshot> fabrics, const NodeNameMap& names) const;
};

inline std::string accepted_path(const std::string& state_folder) { return state_folder + "/accepted"; }

std::string encode_accepted(std::span<const AcceptedFabric> fabrics);
Result<std::vector<AcceptedFabric>> decode_accepted(std::string_view bytes, std::string_view file_name);
// None if nothing has been accepted.
Result<std::vector<AcceptedFabric>> read_accepted(const std::string& state_folder);
Result<> write_accepted(const std::string& state_folder, std::span<const AcceptedFabric> fabrics);
// Makes the folder, and keeps other runs of `accept` waiting for as long as the result lives.
Result<Descriptor> lock_accepted(const std::string& state_folder);

}  // namespace ibx::history
