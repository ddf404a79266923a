#pragma once

#include "routing/credit_loops.h"
#include "routing/unicast_survey.h"

namespace ibx::routing {

// What a fabric's tables do with its packets. The graph and the tables must outlive it.
struct RouteSurvey {
  RouteSurvey(const Graph& graph, const Tables& tables) : mesh(graph, tables) {}

  Mesh mesh;
  UnicastSurvey unicast = survey_unicast(mesh);
  MulticastSurvey multicast = survey_multicast(mesh);
  LinkCycles cycles = find_link_cycles(mesh, unicast.next_ports, multicast.trees);
};

// The blocks of a switch on which some fault rests. Multicast blocks count at all positions.
struct SuspectBlocks {
  std::set<unsigned> unicast, multicast;
};

std::map<NodeIndex, SuspectBlocks> suspects_in(const RouteSurvey& survey);

}  // namespace ibx::routing
