#include "sim/subnet.h"

#include "sim/builder.h"
#include "sim/hardware.h"

#include "model/naming/name_index.h"

namespace ibx::sim {
namespace {

// Unlike Graph::end_ports(), it gives every plane of an end port: each has a PortInfo of its own to keep.
template <typename Visit>
void for_each_end_port(const Graph& graph, const Visit& visit) {
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    if (node.is_switch()) {
      visit(PortRef{index, 0});
      continue;
    }
    for (size_t port = 1; port < node.ports.size(); ++port) visit(PortRef{index, static_cast<PortNumber>(port)});
  }
}

void mark_sm(PortInfo& info, bool is_sm) {
  const uint32_t others = info.get(PortInfo::capability_mask) & ~port_capability::is_sm;
  info.set(PortInfo::capability_mask, is_sm ? others | port_capability::is_sm : others);
}

}  // namespace

Subnet::Subnet(EventLoop& loop, Graph graph, const SubnetOptions& options)
    : loop_(loop), options_(options), graph_(std::move(graph)) {
  for (NodeIndex node = 0; node < graph_.size(); ++node) power_on(graph_, node);
  for_each_end_port(graph_, [this](PortRef end) {
    if (!options_.managed || !is_unicast(lid(end))) edit_info(end).set(PortInfo::lid, Lid{}).set(PortInfo::lmc, 0);
    claim_lids(end);
  });
  if (options_.managed) start_sm(options_.sm_port.value_or(graph_.origin()));
}

const PortInfo& Subnet::info(PortRef port) const { return graph_.port(port).info.value(); }
PortInfo& Subnet::edit_info(PortRef port) { return graph_.port(port).info.value(); }

std::optional<NodeIndex> Subnet::find(std::string_view name) const {
  // Indexing every node is slow, so first try only the nodes whose description contains the name.
  for (const std::string_view part : {name, std::string_view()}) {
    NameIndex index;
    std::vector<NodeIndex> indexed;
    for (NodeIndex place = 0; place < graph_.size(); ++place) {
      const Node& node = graph_.node(place);
      if (node.description.text().find(part) == std::string_view::npos) continue;
      index.add(node.guid(), node.type(), node.description.text(), {});
      indexed.push_back(place);
    }
    if (const auto found = index.closest(name); !found.empty()) return indexed[found.front()];
  }
  return std::nullopt;
}

PortRef Subnet::end_port(PortRef port) const {
  return graph_.node(port.node).is_switch() ? PortRef{port.node, 0} : port;
}

PortRef Subnet::first_end_port(NodeIndex node) const {
  const auto& ports = graph_.node(node).ports;
  const auto cabled = std::find_if(ports.begin(), ports.end(), [](const Port& port) { return port.peer.has_value(); });
  return end_port({node, static_cast<PortNumber>(cabled == ports.end() ? 1 : cabled - ports.begin())});
}

std::optional<PortRef> Subnet::link_peer(PortRef port) const {
  const Port& end = graph_.port(port);
  return end.link_up() ? end.peer : std::nullopt;
}

std::optional<PortRef> Subnet::port_at(Lid lid) const {
  return raw(lid) < by_lid_.size() ? by_lid_[raw(lid)] : std::nullopt;
}

void Subnet::set_lid(PortRef port, Lid lid) {
  for (const PortNumber plane : graph_.node(port.node).planes(end_port(port).port)) {
    edit_info({port.node, plane}).set(PortInfo::lid, lid);
  }
  index_lids();
}

void Subnet::enable_adaptive_routing(NodeIndex node) {
  edit_node(node)
      .info.set(NodeInfo::vendor_id, AdaptiveRoutingInfo::vendor_id)
      .set(NodeInfo::device_id, device_id::quantum);
  adaptive_.insert(node);
}

void Subnet::index_lids() {
  routing_.forget();
  by_lid_.clear();
  for_each_end_port(graph_, [this](PortRef end) { claim_lids(end); });
}

void Subnet::claim_lids(PortRef end) {
  const Lid first = lid(end);
  if (!is_unicast(first)) return;
  const size_t last = std::min<size_t>(raw(first) + (1U << info(end).get(PortInfo::lmc)) - 1, raw(last_unicast_lid));
  routing_.forget();
  if (by_lid_.size() <= last) by_lid_.resize(last + 1);
  for (size_t value = raw(first); value <= last; ++value) {
    if (!by_lid_[value]) by_lid_[value] = end;
  }
}

// A port gets no LID once they have run out.
void Subnet::assign_lid(PortRef end) {
  const uint8_t lmc = end.port == 0 ? 0 : options_.lmc;
  const unsigned count = 1U << lmc;
  const auto is_free = [this](unsigned first, unsigned how_many) {
    for (unsigned value = first; value < first + how_many; ++value) {
      if (port_at(static_cast<Lid>(value))) return false;
    }
    return true;
  };
  while (!is_free(lowest_free_lid_, 1)) ++lowest_free_lid_;
  unsigned first = (lowest_free_lid_ + count - 1) / count * count;
  while (!is_free(first, count)) first += count;
  if (first > raw(last_unicast_lid)) return;
  edit_info(end).set(PortInfo::lid, static_cast<Lid>(first)).set(PortInfo::lmc, lmc);
  claim_lids(end);
}

void Subnet::configure(PortRef end) {
  for (const PortNumber plane : graph_.node(end.node).planes(end.port)) {
    const PortInfo& other = info({end.node, plane});
    if (lid(end) != Lid{}) break;
    edit_info(end).set(PortInfo::lid, other.get(PortInfo::lid)).set(PortInfo::lmc, other.get(PortInfo::lmc));
  }
  if (lid(end) == Lid{}) assign_lid(end);
  edit_info(end)
      .set(PortInfo::gid_prefix, prefix())
      .set(PortInfo::sm_lid, lid(master_.value_or(end)))
      .set(PortInfo::subnet_timeout, 18)
      .set(PortInfo::state, PortState::active);
}

// The master's work on a link that is physically up.
void Subnet::activate(PortRef port) {
  const auto peer = link_peer(port);
  if (!master_ || !peer || held_in_init_.contains(port) || held_in_init_.contains(*peer)) return;
  for (const PortRef end : {port, *peer}) {
    edit_info(end).set(PortInfo::state, PortState::active);
    if (end_port(end) == end) configure(end);
  }
  routing_.forget();
}

void Subnet::start_sm(PortRef port, SmState state, uint8_t priority) {
  port = end_port(port);
  managers_[port].set(SmInfo::guid, graph_.port(port).guid).set(SmInfo::state, state).set(SmInfo::priority, priority);
  mark_sm(edit_info(port), true);
  if (state != SmState::master || master_) return;
  master_ = port;
  if (lid(port) == Lid{}) assign_lid(port);
  for (NodeIndex node = 0; node < graph_.size(); ++node) {
    if (graph_.node(node).is_switch()) configure({node, 0});
    const size_t ports = graph_.node(node).ports.size();
    for (size_t number = 1; number < ports; ++number) {
      const PortRef end{node, static_cast<PortNumber>(number)};
      if (graph_.port(end).peer > end) activate(end);
    }
  }
}

void Subnet::stop_sm(PortRef port) {
  port = end_port(port);
  managers_.erase(port);
  mark_sm(edit_info(port), false);
  if (master_ == port) master_.reset();
}

void Subnet::take_down(PortRef port) {
  const auto peer = link_peer(port);
  if (!peer) return;
  for (const PortRef end : {port, *peer}) {
    edit_info(end).set(PortInfo::state, PortState::down).set(PortInfo::physical_state, PhysicalState::polling);
  }
  routing_.forget();
  on_link_change({std::min(port, *peer), std::max(port, *peer)}, false);
}

void Subnet::bring_up(PortRef port) {
  const auto peer = graph_.port(port).peer;
  const auto is_polling = [this](PortRef end) {
    return info(end).get(PortInfo::physical_state) == PhysicalState::polling;
  };
  if (!peer || !is_polling(port) || !is_polling(*peer)) return;
  for (const PortRef end : {port, *peer}) {
    edit_info(end).set(PortInfo::state, PortState::init).set(PortInfo::physical_state, PhysicalState::link_up);
  }
  activate(port);
  on_link_change({std::min(port, *peer), std::max(port, *peer)}, true);
}

void Subnet::unlink(PortRef end) {
  if (!graph_.port(end).peer) return;
  take_down(end);
  graph_.disconnect(end);
}

void Subnet::link(PortRef a, PortRef b) {
  graph_.connect(a, b);
  set_port_rate(graph_, b, graph_.node(a.node).rate(a.port));
  bring_up(a);
}

void Subnet::restart(NodeIndex node) {
  std::vector<PortRef> linked;
  for (size_t number = 1; number < graph_.node(node).ports.size(); ++number) {
    if (const PortRef port{node, static_cast<PortNumber>(number)}; link_peer(port)) linked.push_back(port);
  }
  for (const PortRef port : linked) take_down(port);
  on_restart(node);
  for (const PortRef port : linked) bring_up(port);
}

void Subnet::hold_in_init(PortRef end) {
  held_in_init_.insert(end);
  if (const auto peer = link_peer(end)) {
    set_state(end, PortState::init);
    set_state(*peer, PortState::init);
  }
}

void Subnet::set_physical_state(PortRef port, PhysicalState state) {
  take_down(port);
  edit_info(port).set(PortInfo::physical_state, state);
  training_.try_emplace(port, loop_).first->second.start_after(training_time, [this, port] { bring_up(port); });
}

void Subnet::set_state(PortRef port, PortState state) {
  edit_info(port).set(PortInfo::state, state);
  routing_.forget();
}

void Subnet::set_m_key(PortRef port, uint64_t key, uint8_t protection_level) {
  m_keys_[end_port(port)] = key;
  edit_info(end_port(port)).set(PortInfo::m_key_protection, protection_level);
}

uint64_t Subnet::m_key(PortRef port) const {
  const auto found = m_keys_.find(end_port(port));
  return found == m_keys_.end() ? 0 : found->second;
}

}  // namespace ibx::sim
