// The nodes and cables that a page draws: those that are there, and those that findings say should be.
#pragma once

#include "check/evidence/evidence.h"

namespace ibx::page {

// The worst that is known of a cable or node. page.js has the same order.
enum class State : uint8_t { fine, unchecked, out_of_scope, ignored, notice, warning, error };

// A place in FabricMap::nodes. It is the NodeIndex for a node of the graph.
using NodeId = uint32_t;
using CableId = uint32_t;

struct MapNode {
  check::PlaceEnd end;
  std::string label;
  unsigned tier = 0;          // 0 for what is not known to be a switch
  State state = State::fine;  // by findings about a switch as a whole
  std::vector<CableId> cables;
};

struct MapCable {
  struct End {
    NodeId node;
    PortNumber port;  // 0 if it is not known
  };

  End a, b;                     // `a` is the leading end
  const Cable* link = nullptr;  // null if it is down, or leads to a node that does not answer
  bool is_missing = false;
  State state = State::fine;
};

// Where a finding shows.
struct Marks {
  std::vector<CableId> cables;
  std::vector<NodeId> switches;
};

struct FabricMap {
  std::vector<MapNode> nodes;  // the chips of a switch have their cables at the first
  std::vector<MapCable> cables;
  std::vector<Marks> marks;  // for the verdict's findings, and then for the ignored ones
};

// `unlimited` is what was found before the verdict was limited to a part of the fabric; null if it was not.
FabricMap map_of(const check::Evidence& evidence, const check::Verdict& verdict, const check::Findings* unlimited);

}  // namespace ibx::page
