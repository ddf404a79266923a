#include "routing/route_survey.h"

namespace ibx::routing {

std::map<NodeIndex, SuspectBlocks> suspects_in(const RouteSurvey& survey) {
  using Masks = MulticastForwardingBlock;
  const auto block_of = [](Lid mlid) { return static_cast<unsigned>(raw(mlid) - Masks::first_mlid) / Masks::entries; };
  std::set<unsigned> of_trees;
  for (const TreeFault& fault : survey.multicast.faults) {
    for (const Lid mlid : fault.mlids) of_trees.insert(block_of(mlid));
  }
  std::set<NodeIndex> on_cycles;
  for (const CreditLoop& loop : survey.cycles.loops) {
    for (const PortRef exit : loop.exits) on_cycles.insert(exit.node);
  }
  std::map<NodeIndex, SuspectBlocks> suspects;
  for (SwitchIndex index = 0; index < survey.mesh.switches.size(); ++index) {
    const Mesh::Switch& at = survey.mesh.switches[index];
    SuspectBlocks blocks{survey.unicast.suspect_blocks[index], of_trees};
    if (at.tables != nullptr && on_cycles.contains(at.node)) {
      for (unsigned block = 0; block < at.tables->unicast.block_count(); ++block) blocks.unicast.insert(block);
      for (const auto& [place, masks] : at.tables->multicast.blocks) blocks.multicast.insert(place.block);
    }
    if (!blocks.unicast.empty() || !blocks.multicast.empty()) suspects.emplace(at.node, std::move(blocks));
  }
  return suspects;
}

}  // namespace ibx::routing
