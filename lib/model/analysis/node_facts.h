// The registers of a node, in the units that people use. What a device does not report is absent or empty.
#pragma once

#include "model/snapshot.h"

namespace ibx {

struct Fan {
  unsigned number = 0;
  std::optional<unsigned> rpm;
  bool too_slow = false, too_fast = false;  // by the switch's own limits

  [[nodiscard]] bool has_failed() const { return too_slow || too_fast; }
};

// All of it is read from guessed fields. A state is "OK", or else the field's raw value: "0x3".
struct PowerSupply {
  unsigned number = 0;
  std::string status, dc_status, fan_status;
  std::optional<unsigned> watts;
};

struct NodeFacts {
  NodeIndex node = 0;
  std::string model;     // the chip: "Quantum-2"
  std::string firmware;  // "31.2012.1068"
  std::string psid;
  std::optional<uint32_t> uptime_seconds;
  // The rest is of switches only.
  std::string product, part, serial;
  std::optional<double> celsius, warning_celsius;
  std::vector<Fan> fans;
  bool fans_judged = false;  // the switch said which are out of range
  std::vector<PowerSupply> supplies;
};

// None if the node gave no GeneralInfo.
std::optional<NodeFacts> node_facts_of(const Snapshot& snapshot, NodeIndex node);
// In the order of the graph.
std::vector<NodeFacts> all_node_facts(const Snapshot& snapshot);

// Nodes of one model and PSID, which can run the same firmware.
struct FirmwareGroup {
  struct Version {
    std::string firmware;
    std::vector<NodeIndex> nodes;
  };

  std::string model, psid;
  std::vector<Version> versions;  // the most common first
};
std::vector<FirmwareGroup> firmware_groups(const Graph& graph, std::span<const NodeFacts> nodes);

// "16d 1h", "3h 12m", "45s"
std::string uptime_text(double seconds);

}  // namespace ibx
