#include "routing/unicast_survey.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace ibx::routing {
namespace {

class UnicastSurveyor {
 public:
  explicit UnicastSurveyor(const Mesh& mesh);
  UnicastSurvey run();

 private:
  using Cause = RouteFault::Cause;
  // What becomes of a packet: one of these, or a place in `ends_`.
  using Outcome = int32_t;
  static constexpr Outcome arrives = -1, unknown = -2, on_the_way = -3, not_walked = -4;
  static constexpr unsigned block_size = LinearForwardingBlock::entries;

  // A switch on the way to the LID in hand.
  struct Step {
    Outcome outcome = not_walked;
    ChannelIndex exit = 0;
    SwitchIndex next = 0;
    uint32_t links = 0;    // between switches, from here on
    uint32_t sources = 0;  // hosts whose packets pass
    bool is_suspect = false;
  };
  // Where and why some packets for the LID in hand end.
  struct DeadEnd {
    Cause cause;
    ChannelIndex at;
    std::optional<size_t> fault;  // set once the route of a host pair or a management pair ends here
  };
  // End ports that are on the same switches, one for each of their planes. They share the outcome of their packets.
  struct Sources {
    std::vector<SwitchIndex> switches;
    unsigned hosts = 0, others = 0;
  };

  void group_sources();
  void load_block(unsigned number);
  void put_nearest_first(SwitchIndex start);
  void walk_all(const Terminal& to, Lid lid);
  bool join_arriving_route(SwitchIndex at, unsigned entry);
  void walk_from(SwitchIndex first, const Terminal& to, unsigned entry);
  Outcome take_step(SwitchIndex at, const Terminal& to, unsigned entry);
  Outcome end_in(Cause cause, ChannelIndex at);
  Outcome end_in_loop(SwitchIndex on_loop);
  void add_loads(const Terminal& to);
  void charge_sources(const Terminal& to, Lid lid);
  void charge(SwitchIndex from, const Terminal& to, Lid lid, uint64_t host_pairs, uint64_t management_pairs);
  size_t add_to_fault(DeadEnd& end, Lid lid);
  void count_pairs(std::span<const Terminal> to);
  [[nodiscard]] bool is_on_plane_of(const Terminal& to, SwitchIndex at) const {
    return mesh_.switches[at].plane == mesh_.plane_of(to);
  }
  [[nodiscard]] PortRef source_on(SwitchIndex at, const Terminal& to, bool host) const;
  [[nodiscard]] bool manages(const Terminal& terminal) const { return std::ranges::count(managers_, &terminal) != 0; }

  const Mesh& mesh_;
  Distances distances_{mesh_};
  UnicastSurvey survey_;
  std::vector<std::span<const Terminal>> end_ports_ = mesh_.end_ports();
  std::vector<Sources> sources_;
  std::map<Plane, std::vector<SwitchIndex>> switches_by_plane_;
  std::vector<SwitchIndex> far_switches_;  // by channel, packed to stay in the cache; its own where it leads to none
  std::optional<SwitchIndex> sorted_for_;
  std::vector<SwitchIndex> nearest_first_;  // the switches of that one's plane
  std::vector<const Terminal*> managers_;
  std::vector<std::vector<const Terminal*>> terminals_at_;
  std::map<std::pair<Cause, ChannelIndex>, size_t> fault_places_;
  std::vector<uint64_t> paths_by_links_;

  // The block in hand of every switch, side by side so that they stay in the cache.
  std::optional<unsigned> block_number_;
  std::vector<LinearForwardingBlock> blocks_;
  std::vector<uint8_t> unknown_entries_;  // how many, from the first

  // Of the LID in hand.
  std::vector<Step> steps_;
  std::vector<SwitchIndex> trail_;
  std::vector<SwitchIndex> order_;  // each switch after its next one
  std::vector<DeadEnd> ends_;
  bool all_arrive_ = true;

  // Of the destination in hand, over all its LIDs and planes.
  std::vector<Outcome> worst_outcomes_;
  std::set<std::pair<SwitchIndex, size_t>> charged_;  // sources, with the fault that has counted them
};

UnicastSurveyor::UnicastSurveyor(const Mesh& mesh)
    : mesh_(mesh),
      terminals_at_(mesh.switches.size()),
      paths_by_links_(mesh.switches.size()),
      blocks_(mesh.switches.size()),
      unknown_entries_(mesh.switches.size()),
      steps_(mesh.switches.size()) {
  survey_.suspect_blocks.resize(mesh.switches.size());
  survey_.loads.resize(mesh.channels.size());
  survey_.next_ports.resize(mesh.channels.size());
  if (mesh.terminals.empty()) return;
  const PortRef origin = mesh.graph.end_port(mesh.graph.origin());
  const Lid sm_lid = mesh.graph.node(origin.node).addressing_info(origin.port).get(PortInfo::sm_lid);
  for (const Terminal& terminal : mesh.terminals) {
    terminals_at_[terminal.at].push_back(&terminal);
    if (terminal.port == origin || terminal.lid == sm_lid) managers_.push_back(&terminal);
  }
  for (SwitchIndex at = 0; at < mesh.switches.size(); ++at) switches_by_plane_[mesh.switches[at].plane].push_back(at);
  for (const Channel& channel : mesh.channels) {
    far_switches_.push_back(channel.leads == Channel::Leads::to_switch ? channel.to : channel.from);
  }
  group_sources();
}

void UnicastSurveyor::group_sources() {
  std::map<std::vector<SwitchIndex>, Sources> groups;
  for (const std::span<const Terminal> end_port : end_ports_) {
    std::vector<SwitchIndex> switches;
    for (const Terminal& terminal : end_port) switches.push_back(terminal.at);
    Sources& group = groups.try_emplace(switches, Sources{switches}).first->second;
    ++(end_port.front().is_host ? group.hosts : group.others);
  }
  for (auto& [switches, group] : groups) sources_.push_back(std::move(group));
}

UnicastSurvey UnicastSurveyor::run() {
  const uint64_t hosts = mesh_.host_ports, end_ports = end_ports_.size();
  survey_.host_pairs.all = hosts * hosts - hosts;
  survey_.switch_pairs.all = end_ports * end_ports - end_ports - survey_.host_pairs.all;
  for (const std::span<const Terminal> destination : end_ports_) {
    worst_outcomes_.clear();
    charged_.clear();
    for (const Terminal& to : destination) {
      for (unsigned offset = 0; offset < to.lid_count; ++offset) {
        const auto lid = static_cast<Lid>(raw(to.lid) + offset);
        walk_all(to, lid);
        if (to.is_host) add_loads(to);
        if (!all_arrive_) charge_sources(to, lid);
      }
    }
    if (!worst_outcomes_.empty() || switches_by_plane_.size() > 1) count_pairs(destination);
  }
  for (unsigned links = 0; links < paths_by_links_.size(); ++links) {
    if (paths_by_links_[links] != 0) survey_.paths_by_length[links + 2] = paths_by_links_[links];
  }
  return std::move(survey_);
}

void UnicastSurveyor::load_block(unsigned number) {
  if (std::exchange(block_number_, number) == number) return;
  for (SwitchIndex index = 0; index < blocks_.size(); ++index) {
    const Mesh::Switch& at = mesh_.switches[index];
    const SwitchTables* tables = at.may_use_private_tables ? nullptr : at.tables;
    const auto top = tables != nullptr ? tables->unicast.top() : std::nullopt;
    const auto block = top ? tables->unicast.block(number) : std::nullopt;
    const int in_use =
        std::clamp<int>(raw(top.value_or(last_unicast_lid)) + 1 - static_cast<int>(number * block_size), 0, block_size);
    if (block) blocks_[index] = *block;
    std::fill(blocks_[index].bytes.begin() + in_use, blocks_[index].bytes.end(), no_route);
    unknown_entries_[index] = static_cast<uint8_t>(block ? 0 : in_use);
  }
}

// A counting sort, since with scattered LIDs it is needed for each of them.
void UnicastSurveyor::put_nearest_first(SwitchIndex start) {
  if (std::exchange(sorted_for_, start) == start) return;
  const std::vector<SwitchIndex>& switches = switches_by_plane_[mesh_.switches[start].plane];
  const std::vector<uint16_t>& distances = distances_.from(start);
  constexpr uint16_t far = 15;  // those beyond need no order
  std::array<size_t, far + 1> places{};
  for (const SwitchIndex at : switches) ++places[std::min(distances[at], far)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
  nearest_first_.resize(switches.size());
  for (const SwitchIndex at : switches) nearest_first_[places[std::min(distances[at], far)]++] = at;
}

// Any order of switches gives the same result. With the nearest first, most routes join a known one at their first
// step, and the order serves all hosts of a leaf.
void UnicastSurveyor::walk_all(const Terminal& to, Lid lid) {
  load_block(UnicastTable::block_of(lid));
  std::ranges::fill(steps_, Step());
  order_.clear();
  ends_.clear();
  all_arrive_ = true;
  if (to.is_host) put_nearest_first(to.at);
  const unsigned entry = raw(lid) % block_size;
  for (const SwitchIndex first : to.is_host ? nearest_first_ : switches_by_plane_[mesh_.plane_of(to)]) {
    if (steps_[first].outcome == not_walked && !join_arriving_route(first, entry)) walk_from(first, to, entry);
  }
}

inline bool UnicastSurveyor::join_arriving_route(SwitchIndex at, unsigned entry) {
  const Mesh::Switch& here = mesh_.switches[at];
  const PortNumber port = blocks_[at].bytes[entry];
  if (port > here.port_count || port == no_route || entry < unknown_entries_[at]) return false;
  const ChannelIndex exit = here.first_channel + port;
  const SwitchIndex next = far_switches_[exit];
  if (steps_[next].outcome != arrives) return false;
  steps_[at] = {arrives, exit, next, steps_[next].links + 1};
  // add_loads() will write to these, which are too many to stay in the cache.
  if (here.hosts != 0) {
    __builtin_prefetch(&survey_.loads[exit], 1);
    __builtin_prefetch(&survey_.next_ports[exit], 1);
  }
  order_.push_back(at);
  return true;
}

void UnicastSurveyor::walk_from(SwitchIndex first, const Terminal& to, unsigned entry) {
  SwitchIndex at = first;
  while (steps_[at].outcome == not_walked) {
    steps_[at].outcome = take_step(at, to, entry);
    if (steps_[at].outcome != on_the_way) {
      order_.push_back(at);
      break;
    }
    trail_.push_back(at);
    at = steps_[at].next;
  }
  const Outcome outcome = steps_[at].outcome == on_the_way ? end_in_loop(at) : steps_[at].outcome;
  all_arrive_ &= outcome == arrives;
  for (uint32_t links = steps_[at].links; !trail_.empty(); trail_.pop_back()) {
    steps_[trail_.back()].outcome = outcome;
    steps_[trail_.back()].links = ++links;
    order_.push_back(trail_.back());
  }
}

inline UnicastSurveyor::Outcome UnicastSurveyor::take_step(SwitchIndex at, const Terminal& to, unsigned entry) {
  const Mesh::Switch& here = mesh_.switches[at];
  const PortNumber port = blocks_[at].bytes[entry];
  steps_[at].next = at;
  if (entry < unknown_entries_[at]) return unknown;
  if (port == no_route) return end_in(Cause::no_entry, here.first_channel);
  if (port > here.port_count) return end_in(Cause::no_such_port, here.first_channel);
  const ChannelIndex exit = steps_[at].exit = here.first_channel + port;
  const Channel& channel = mesh_.channels[exit];
  switch (channel.leads) {
    case Channel::Leads::to_switch:
      steps_[at].next = channel.to;
      return on_the_way;
    case Channel::Leads::to_end_port:
      return channel.end == to.port ? arrives : end_in(Cause::wrong_end_port, exit);
    case Channel::Leads::nowhere:
      return end_in(Cause::link_down, exit);
    case Channel::Leads::not_active:
      return end_in(Cause::link_not_active, exit);
    default:
      return unknown;
  }
}

UnicastSurveyor::Outcome UnicastSurveyor::end_in(Cause cause, ChannelIndex at) {
  ends_.push_back({cause, at});
  return static_cast<Outcome>(ends_.size() - 1);
}

// A loop goes by its lowest channel, so that it is the same one from wherever it is entered.
UnicastSurveyor::Outcome UnicastSurveyor::end_in_loop(SwitchIndex on_loop) {
  ChannelIndex lowest = steps_[on_loop].exit;
  for (SwitchIndex at = steps_[on_loop].next; at != on_loop; at = steps_[at].next) {
    lowest = std::min(lowest, steps_[at].exit);
  }
  return end_in(Cause::loop, lowest);
}

void UnicastSurveyor::add_loads(const Terminal& to) {
  const std::vector<uint16_t>& shortest = distances_.from(to.at);
  for (size_t place = order_.size(); place-- > 0;) {
    const SwitchIndex at = order_[place];
    Step& step = steps_[at];
    const unsigned own = is_on_plane_of(to, at) ? mesh_.switches[at].hosts - (at == to.at ? 1 : 0) : 0;
    step.sources += own;
    if (step.sources == 0 || step.outcome != arrives) continue;
    survey_.loads[step.exit].paths += step.sources;
    ++survey_.loads[step.exit].lids;
    paths_by_links_[step.links] += own;
    if (own != 0 && step.links > shortest[at]) {
      survey_.detours += own;
      survey_.longest_detour = std::max<unsigned>(survey_.longest_detour, step.links - shortest[at]);
    }
    if (step.links == 0) continue;
    Step& next = steps_[step.next];
    next.sources += step.sources;
    if (next.links != 0) survey_.next_ports[step.exit][next.exit - mesh_.switches[step.next].first_channel] = true;
  }
}

void UnicastSurveyor::charge_sources(const Terminal& to, Lid lid) {
  worst_outcomes_.resize(steps_.size(), arrives);
  const bool is_to_manager = manages(to);
  for (const SwitchIndex at : switches_by_plane_[mesh_.plane_of(to)]) {
    const Outcome outcome = steps_[at].outcome;
    if (outcome != arrives && worst_outcomes_[at] < 0) worst_outcomes_[at] = outcome;
    if (outcome < 0) continue;
    const unsigned itself = at == to.at ? 1 : 0;
    uint64_t management = is_to_manager ? mesh_.switches[at].others - (to.is_host ? 0 : itself) : 0;
    for (const Terminal* manager : managers_) {
      if (!to.is_host && manager->at == at && manager != &to && (manager->is_host || !is_to_manager)) ++management;
    }
    const uint64_t hosts = to.is_host ? mesh_.switches[at].hosts - itself : 0;
    if (hosts + management != 0) charge(at, to, lid, hosts, management);
  }
}

void UnicastSurveyor::charge(SwitchIndex from, const Terminal& to, Lid lid, uint64_t host_pairs,
                             uint64_t management_pairs) {
  // While the SM sweeps, any switch on the way may still have its old table.
  for (SwitchIndex at = from; !std::exchange(steps_[at].is_suspect, true); at = steps_[at].next) {
    survey_.suspect_blocks[at].insert(UnicastTable::block_of(lid));
  }
  DeadEnd& end = ends_[static_cast<size_t>(steps_[from].outcome)];
  const size_t place = end.fault ? *end.fault : add_to_fault(end, lid);
  if (to.lid_count > 1 && !charged_.emplace(from, place).second) return;
  RouteFault& fault = survey_.faults[place];
  if (fault.host_pairs == 0 && (host_pairs != 0 || fault.management_pairs == 0)) {
    fault.source = source_on(from, to, host_pairs != 0);
    fault.destination = to.port;
    fault.plane = mesh_.plane_of(to);
  }
  fault.host_pairs += host_pairs;
  fault.management_pairs += management_pairs;
}

size_t UnicastSurveyor::add_to_fault(DeadEnd& end, Lid lid) {
  const auto [known, is_new] = fault_places_.try_emplace({end.cause, end.at}, survey_.faults.size());
  if (is_new) survey_.faults.push_back({end.cause, mesh_.port_of(end.at)});
  RouteFault& fault = survey_.faults[known->second];
  if (is_new && end.cause == Cause::loop) {
    for (ChannelIndex exit = end.at; fault.loop.empty() || exit != end.at;
         exit = steps_[mesh_.channels[exit].to].exit) {
      fault.loop.push_back(mesh_.port_of(exit));
    }
  }
  constexpr uint64_t large_odd = 0x9e3779b97f4a7c15;
  fault.lid_digest = (fault.lid_digest + raw(lid)) * large_odd;
  if (++fault.lid_count <= RouteFault::most_examples) fault.lids.push_back(lid);
  return end.fault.emplace(known->second);
}

PortRef UnicastSurveyor::source_on(SwitchIndex at, const Terminal& to, bool host) const {
  for (const Terminal* source : terminals_at_[at]) {
    const bool is_management = (manages(to) && !source->is_host) || (!to.is_host && manages(*source));
    if (source != &to && (host ? source->is_host : is_management)) return source->port;
  }
  return {mesh_.switches[at].node, 0};
}

void UnicastSurveyor::count_pairs(std::span<const Terminal> to) {
  worst_outcomes_.resize(steps_.size(), arrives);
  const bool is_host = to.front().is_host;
  for (const Sources& from : sources_) {
    bool shares_a_plane = false;
    Outcome worst = arrives;
    for (const SwitchIndex at : from.switches) {
      shares_a_plane |= std::ranges::any_of(to, [&](const Terminal& one) { return is_on_plane_of(one, at); });
      if (worst < 0 && worst_outcomes_[at] != arrives) worst = worst_outcomes_[at];
    }
    if (shares_a_plane && worst == arrives) continue;
    const unsigned itself = std::ranges::equal(from.switches, to, {}, {}, &Terminal::at) ? 1 : 0;
    const unsigned hosts = is_host ? from.hosts - itself : 0, others = from.hosts + from.others - itself - hosts;
    if (shares_a_plane) {
      const auto count = worst == unknown ? &PairCounts::unknown : &PairCounts::unreachable;
      survey_.host_pairs.*count += hosts;
      survey_.switch_pairs.*count += others;
    } else {
      // No table says how such hosts would talk, and a chip has no need to reach another plane.
      survey_.host_pairs.unknown += hosts;
      survey_.switch_pairs.all -= others;
    }
  }
}

}  // namespace

UnicastSurvey survey_unicast(const Mesh& mesh) { return UnicastSurveyor(mesh).run(); }

}  // namespace ibx::routing
