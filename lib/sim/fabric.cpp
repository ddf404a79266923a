#include "sim/fabric.h"

#include <algorithm>

#include "model/analysis/memberships.h"
#include "sim/attachment.h"
#include "sim/management_agent.h"
#include "wire/class_facts.h"
#include "wire/pkey.h"

namespace ibx::sim {
namespace {

bool is_ignored(const Mad& mad, const std::optional<Silence>& silence) {
  if (!silence) return false;
  const MadClass sent = mad.get(Mad::mad_class), ignored = silence->mad_class.value_or(sent);
  const uint16_t attribute = mad.get(Mad::attribute);
  return without_routing(sent) == without_routing(ignored) && silence->attribute.value_or(attribute) == attribute;
}

// Uses up one, if any is left.
bool take_one(unsigned& left) {
  if (left == 0) return false;
  --left;
  return true;
}

Message redirection(const Mad& request, const Endpoint& to) {
  ClassPortInfo info;
  info.set(ClassPortInfo::base_version, 1)
      .set(ClassPortInfo::class_version, request.get(Mad::class_version))
      .set(ClassPortInfo::redirect_lid, to.lid)
      .set(ClassPortInfo::redirect_sl, to.sl)
      .set(ClassPortInfo::redirect_qp, to.qp)
      .set(ClassPortInfo::redirect_qkey, to.qkey)
      .set(ClassPortInfo::redirect_pkey, to.pkey == 0 ? 0xffff : to.pkey);
  if (to.gid) info.set_bytes(ClassPortInfo::redirect_gid, to.gid->bytes());
  Message message = message_of(response_to(request, mad_status::redirect));
  const int data_offset = facts_of(request.get(Mad::mad_class)).data_offset;
  std::copy(info.bytes.begin(), info.bytes.end(), message.begin() + data_offset);
  return message;
}

// Ports whose tables nobody has written are full members of the default partition.
bool passes_partitions(const Subnet& subnet, const Delivery& delivery, const Endpoint& to) {
  if (subnet.written_blocks().empty() || delivery.sender == delivery.at) return true;
  const std::vector<uint16_t> common =
      partitions_between(pkeys_of(subnet, delivery.sender), pkeys_of(subnet, delivery.at));
  return std::ranges::count(common, to.pkey == 0 ? default_partition : partition_of(to.pkey)) != 0;
}

}  // namespace

Fabric::Fabric(EventLoop& loop, Graph graph, const SubnetOptions& options) : Subnet(loop, std::move(graph), options) {
  install_standard_agents(*this);
}

std::unique_ptr<Transport> Fabric::attach(PortRef port, std::string device) {
  return std::make_unique<Attachment>(*this, port, std::move(device));
}

void Fabric::remove_device(NodeIndex node) {
  for (Attachment* attachment : attachments_) {
    if (attachment->where().node == node) attachment->lose();
  }
}

void Fabric::install(MadClass mad_class, std::unique_ptr<Agent> agent) {
  agents_.erase(mad_class);
  if (agent) agents_.emplace(mad_class, std::move(agent));
}

void Fabric::on_link_change(const Link& link, bool up) {
  for (const auto& [mad_class, installed] : agents_) installed->on_link_change(link, up);
}

void Fabric::on_restart(NodeIndex node) {
  for (const auto& [mad_class, installed] : agents_) installed->on_restart(node);
}

void Fabric::send_unsolicited(PortRef from, Lid to, const Mad& mad) {
  const auto entry = enter_by_lid(end_port(from), to);
  if (!entry || happens(faults_.loss)) return;
  for (Attachment* attachment : attachments_) {
    if (attachment->where() == end_port(*entry) && attachment->serves(mad.get(Mad::mad_class), mad.get(Mad::method))) {
      attachment->deliver_at(loop().now() + faults_.latency / 2, {.lid = lid(from)}, message_of(mad));
    }
  }
}

std::optional<PortRef> Fabric::enter_by_lid(PortRef sender, Lid lid) const {
  const auto owner = port_at(lid);
  return owner ? routing().arrival(sender, *owner, lid) : std::nullopt;
}

std::optional<PortRef> Fabric::trace(PortRef sender, const Endpoint& to, const Mad& mad,
                                     std::vector<NodeIndex>& passed) const {
  if (mad.get(Mad::mad_class) != MadClass::directed_smp) return enter_by_lid(sender, to.lid);

  const bool combined = mad.get(Mad::directed_source) != permissive_lid;
  if (combined && port_at(mad.get(Mad::directed_source)) != sender) return std::nullopt;  // the reply goes elsewhere
  auto at = combined ? enter_by_lid(sender, to.lid) : sender;
  const size_t hops = mad.get(Mad::hop_count);
  if (hops > Route::max_hops) return std::nullopt;
  for (size_t hop = 0; at && hop < hops; ++hop) {
    const Node& node = graph().node(at->node);
    const PortNumber exit = mad.get_bytes(Mad::initial_path)[hop];
    const bool is_own_port = hop == 0 && *at == sender && exit == sender.port;
    if (exit == 0 || exit > node.port_count() || !(node.is_switch() || is_own_port)) return std::nullopt;
    if (node.is_switch() && !faults_.nodes.empty()) passed.push_back(at->node);
    at = link_peer({at->node, exit});
  }
  return at;
}

std::optional<TimePoint> Fabric::pass_through(std::span<const NodeIndex> switches, TimePoint time) {
  for (const NodeIndex node : switches) {
    const auto found = faults_.nodes.find(node);
    if (found == faults_.nodes.end()) continue;
    const auto forwarded = queue_at(node, time, found->second.forwarding_time, true);
    if (!forwarded) return std::nullopt;
    time = *forwarded;
  }
  return time;
}

// When the node will have done this work; none if too much is waiting.
std::optional<TimePoint> Fabric::queue_at(NodeIndex node, TimePoint arrival, Duration work, bool smp) {
  if (work == Duration{}) return arrival;
  TimePoint& free_at = busy_until_[node];
  if (free_at - arrival > work * (smp ? faults_.smp_backlog : faults_.gmp_backlog)) {
    ++tally_.overflowed;
    return std::nullopt;
  }
  free_at = std::max(free_at, arrival) + work;
  return free_at;
}

std::optional<Message> Fabric::serve(const Delivery& delivery, PortRef entry, const Endpoint& to, NodeFaults& node) {
  const Mad& mad = delivery.mad;
  const MadClass mad_class = mad.get(Mad::mad_class);
  const bool is_request = !is_response(mad.get(Mad::method));
  if (is_request && (take_one(node.busy_next) || happens(faults_.busy))) {
    return message_of(response_to(mad, mad_status::busy));
  }
  if (is_smp(mad_class)) {
    const auto reply = answer_smp(*this, entry, mad);
    return reply ? std::optional(message_of(*reply)) : std::nullopt;
  }

  if (mad_class != MadClass::sa && !passes_partitions(*this, delivery, to)) return std::nullopt;
  const Endpoint served = node.redirect.value_or(Endpoint{.lid = to.lid});
  const bool is_served = to.lid == served.lid && to.qp == served.qp && to.qkey == served.qkey;
  if (!is_served) return node.redirect ? std::optional(redirection(mad, served)) : std::nullopt;
  const auto installed = agents_.find(mad_class);
  if (installed == agents_.end() || (mad_class == MadClass::sa && master_sm() != delivery.at)) return std::nullopt;
  return installed->second->answer(delivery);
}

KernelQueue* Fabric::kernel_queue(PortRef port, MadClass mad_class) {
  if (!is_smp(mad_class) && mad_class != MadClass::sa) return nullptr;
  const unsigned& limit = is_smp(mad_class) ? faults_.smp_window : faults_.sa_window;
  return &kernel_queues_.try_emplace({port, without_routing(mad_class)}, loop(), limit).first->second;
}

// The request takes effect at once; only its reply takes time.
std::optional<Fabric::Answer> Fabric::exchange(PortRef sender, const Endpoint& to, const Mad& mad) {
  count(mad);
  std::vector<NodeIndex> passed;
  const auto entry = trace(sender, to, mad, passed);
  const auto arrival = pass_through(passed, loop().now() + faults_.latency / 2);
  if (!entry || !arrival) return std::nullopt;

  NodeFaults healthy;
  const auto found = faults_.nodes.find(entry->node);
  NodeFaults& node = found == faults_.nodes.end() ? healthy : found->second;
  if (is_ignored(mad, node.silence) || loses(node)) return std::nullopt;
  const auto done = queue_at(entry->node, *arrival, node.service_time.value_or(faults_.service_time),
                             is_smp(mad.get(Mad::mad_class)));
  if (!done) return std::nullopt;

  const Delivery delivery{end_port(*entry), sender, {.lid = lid(sender), .sl = to.sl, .pkey = to.pkey}, mad};
  auto reply = serve(delivery, *entry, to, node);
  if (!reply || is_response(mad.get(Mad::method))) return std::nullopt;
  // A Set can cut the way back.
  if (mad.get(Mad::method) == Method::set && !trace(sender, to, mad, passed)) return std::nullopt;
  if (faults_.tamper && !faults_.tamper(delivery, *reply)) return std::nullopt;

  const auto jitter = std::chrono::duration_cast<Duration>(faults_.jitter * random_fraction());
  return Answer{*std::move(reply), *done + faults_.latency / 2 + node.delay + jitter};
}

void Fabric::count(const Mad& mad) {
  const MadClass mad_class = mad.get(Mad::mad_class);
  if (is_smp(mad_class)) ++tally_.smps;
  if (mad_class == MadClass::performance) ++tally_.performance;
  if (mad_class == MadClass::sa) ++tally_.sa;
  if (mad.get(Mad::method) == Method::set) ++tally_.sets;
}

bool Fabric::loses(NodeFaults& node) {
  const bool lost = take_one(node.drop_next) || happens(faults_.loss);
  if (lost) ++tally_.lost;
  return lost;
}

bool Fabric::happens(double chance) { return chance > 0 && random_fraction() < chance; }

// SplitMix64, so that a seed gives the same run with any standard library.
double Fabric::random_fraction() {
  uint64_t mixed = faults_.random_state += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>((mixed ^ (mixed >> 31)) >> 11) * 0x1p-53;
}

}  // namespace ibx::sim
