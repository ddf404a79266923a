#include "routing/multicast_survey.h"

#include <algorithm>

namespace ibx::routing {
namespace {

bool is_marked(const MulticastTree& tree, SwitchIndex at, PortNumber port) {
  const auto found = tree.marks.find(at);
  return found != tree.marks.end() && found->second[port];
}

std::vector<const Channel*> marked_channels(const Mesh& mesh, const MulticastTree& tree) {
  std::vector<const Channel*> marked;
  for (const auto& [at, ports] : tree.marks) {
    for (const Channel& channel : mesh.channels_of(at)) {
      if (ports[channel.port]) marked.push_back(&channel);
    }
  }
  return marked;
}

// The switches that packets from `start` reach, or with `backwards` those from which they reach it.
struct Flood {
  std::set<SwitchIndex> reached;
  const Channel* second_way = nullptr;  // into a switch that was reached already

  Flood(const Mesh& mesh, const MulticastTree& tree, const Channel& start, bool backwards) : reached{start.from} {
    std::vector<std::pair<SwitchIndex, PortNumber>> entries{{start.from, start.port}};
    while (!entries.empty()) {
      const auto [at, in] = entries.back();
      entries.pop_back();
      for (const Channel& channel : mesh.channels_of(at)) {
        if (channel.leads != Channel::Leads::to_switch || channel.port == in) continue;
        if (!(backwards ? is_marked(tree, channel.to, channel.far_port) : is_marked(tree, at, channel.port))) continue;
        if (reached.insert(channel.to).second) {
          entries.emplace_back(channel.to, channel.far_port);
        } else if (second_way == nullptr && tree.marks.contains(channel.to)) {
          second_way = &channel;
        }
      }
    }
  }
};

// Why packets do not leave the switches `inside`, or with `backwards` do not enter them.
TreeFault blame_for_split(const Mesh& mesh, std::span<const Channel* const> marked, const std::set<SwitchIndex>& inside,
                          bool backwards, SwitchIndex cut_off) {
  using Cause = TreeFault::Cause;
  TreeFault fault{Cause::in_parts, {mesh.switches[cut_off].node, 0}};
  for (const Channel* channel : marked) {
    if (channel->leads == Channel::Leads::to_switch && inside.contains(channel->from) == backwards &&
        inside.contains(channel->to) != backwards) {
      return {Cause::one_way, {mesh.switches[channel->to].node, channel->far_port}};
    }
    const bool is_dead = channel->leads == Channel::Leads::nowhere || channel->leads == Channel::Leads::not_active;
    if (is_dead && fault.cause == Cause::in_parts && inside.contains(channel->from)) {
      fault = {Cause::dead_link, {mesh.switches[channel->from].node, channel->port}};
    }
  }
  return fault;
}

// `marked` are those of one plane.
std::optional<TreeFault> find_tree_fault(const Mesh& mesh, const MulticastTree& tree,
                                         std::span<const Channel* const> marked, bool is_known_whole) {
  std::vector<const Channel*> members;
  for (const Channel* channel : marked) {
    if (channel->leads == Channel::Leads::to_end_port) members.push_back(channel);
  }
  if (members.empty()) return std::nullopt;
  const Channel& first = *members.front();
  for (const bool backwards : {false, true}) {
    const Flood flood(mesh, tree, first, backwards);
    if (const Channel* closing = flood.second_way; closing != nullptr && !backwards) {
      return TreeFault{TreeFault::Cause::cycle, {mesh.switches[closing->from].node, closing->port}};
    }
    const auto missed =
        std::ranges::find_if(members, [&](const Channel* one) { return !flood.reached.contains(one->from); });
    if (missed == members.end() || !is_known_whole) continue;
    // If two or more marked ports lead to unknown nodes, a silent switch may join the parts.
    const auto leads_to_unknown = [](const Channel* one) { return one->leads == Channel::Leads::unknown; };
    if (std::ranges::count_if(marked, leads_to_unknown) > 1) continue;
    TreeFault fault = blame_for_split(mesh, marked, flood.reached, backwards, (*missed)->from);
    fault.source = backwards ? (*missed)->end : first.end;
    fault.destination = backwards ? first.end : (*missed)->end;
    return fault;
  }
  return std::nullopt;
}

}  // namespace

MulticastSurvey survey_multicast(const Mesh& mesh) {
  std::map<Lid, MulticastTree> trees;
  std::vector<const SwitchTables*> partly_read;
  for (SwitchIndex at = 0; at < mesh.switches.size(); ++at) {
    const SwitchTables* tables = mesh.switches[at].tables;
    if (tables == nullptr || !tables->multicast.mlid_count || !tables->multicast.unread.empty()) {
      partly_read.push_back(tables);
    }
    if (tables == nullptr) continue;
    for (const Lid mlid : tables->multicast.mlids()) {
      if (const auto ports = tables->multicast.ports_for(mlid)) trees[mlid].marks[at] = *ports;
    }
  }
  MulticastSurvey survey{trees.size()};
  std::map<std::pair<TreeFault::Cause, PortRef>, TreeFault> faults;
  for (auto& [mlid, tree] : trees) {
    tree.mlid = mlid;
    const bool is_known_whole = std::ranges::all_of(partly_read, [group = mlid](const SwitchTables* tables) {
      return tables != nullptr && tables->multicast.ports_for(group);
    });
    std::map<Plane, std::vector<const Channel*>> by_plane;
    for (const Channel* channel : marked_channels(mesh, tree))
      by_plane[mesh.switches[channel->from].plane].push_back(channel);
    bool has_cycle = false;
    for (const auto& [plane, marked] : by_plane) {
      const auto fault = find_tree_fault(mesh, tree, marked, is_known_whole);
      if (!fault) continue;
      faults.try_emplace({fault->cause, fault->at}, *fault).first->second.mlids.push_back(mlid);
      has_cycle |= fault->cause == TreeFault::Cause::cycle;
    }
    if (!has_cycle) survey.trees.push_back(std::move(tree));
  }
  for (auto& [key, fault] : faults) survey.faults.push_back(std::move(fault));
  return survey;
}

void for_each_turn(const Mesh& mesh, const MulticastTree& tree,
                   const std::function<void(SwitchIndex, PortNumber, PortNumber)>& visit) {
  std::vector<std::pair<SwitchIndex, PortNumber>> entries;
  for (const Channel* channel : marked_channels(mesh, tree)) {
    if (channel->leads == Channel::Leads::to_end_port) entries.emplace_back(channel->from, channel->port);
  }
  std::set<const Channel*> crossed;
  while (!entries.empty()) {
    const auto [at, in] = entries.back();
    entries.pop_back();
    const auto ports = tree.marks.find(at);
    if (ports == tree.marks.end()) continue;
    for (const Channel& channel : mesh.channels_of(at)) {
      if (channel.leads != Channel::Leads::to_switch || channel.port == in || !ports->second[channel.port]) continue;
      visit(at, in, channel.port);
      if (crossed.insert(&channel).second) entries.emplace_back(channel.to, channel.far_port);
    }
  }
}

}  // namespace ibx::routing
