#include "sim/attachment.h"

#include "sim/management_agent.h"
#include "wire/class_facts.h"

namespace ibx::sim {

Attachment::Attachment(Fabric& fabric, PortRef port, std::string device)
    : fabric_(fabric), where_(fabric.end_port(port)), timer_(fabric.loop()) {
  local_.name = {std::move(device), where_.port};
  local_.smi = local_.name;
  read_port();
  fabric_.attachments_.push_back(this);
}

Attachment::Attachment(std::unique_ptr<Fabric> fabric, PortRef port, std::string device)
    : Attachment(*fabric, port, std::move(device)) {
  owned_ = std::move(fabric);
}

Attachment::~Attachment() {
  drop_held_back();
  std::erase(fabric_.attachments_, this);
}

void Attachment::drop_held_back() {
  for (auto& [key, queue] : fabric_.kernel_queues_) queue.forget(this);
}

void Attachment::read_port() {
  const Node& node = fabric_.graph().node(where_.node);
  const PortInfo& info = fabric_.info(where_);
  local_.state = info.get(PortInfo::state);
  local_.physical_state = info.get(PortInfo::physical_state);
  local_.rate = node.rate(where_.port);
  local_.node_guid = node.guid();
  local_.device_port_count = node.port_count();
  local_.gid = {info.get(PortInfo::gid_prefix), node.ports[where_.port].guid};
  local_.lid = info.get(PortInfo::lid);
  local_.lmc = info.get(PortInfo::lmc);
  local_.sm_lid = info.get(PortInfo::sm_lid);
  local_.sm_sl = info.get(PortInfo::sm_sl);
  local_.capability_mask = info.get(PortInfo::capability_mask);
  local_.pkeys = pkeys_of(fabric_, where_);
}

Failed Attachment::gone() const { return fail("the device of port {} was removed", to_string(local_.name)); }

Result<> Attachment::refresh() {
  if (lost_) return gone();
  read_port();
  return {};
}

Result<> Attachment::send(const Endpoint& to, const Mad& mad, Duration listen) {
  if (lost_) return gone();
  const bool starts_here = mad.get(Mad::mad_class) == MadClass::directed_smp && mad.get(Mad::hop_count) > 0 &&
                           mad.get(Mad::directed_source) == permissive_lid;
  if (starts_here && where_.port != 0 && mad.get_bytes(Mad::initial_path)[0] != where_.port) {
    return fail("a route from {} must begin with port {}", to_string(local_.name), where_.port);
  }

  // The kernel keeps the upper half of a request's transaction id for itself.
  Mad sent = mad;
  if (!is_response(mad.get(Mad::method))) {
    sent.set(Mad::transaction, uint64_t{0x51} << 32 | (mad.get(Mad::transaction) & 0xffffffff));
  }
  KernelQueue* queue = listen == Duration{} ? nullptr : fabric_.kernel_queue(where_, mad.get(Mad::mad_class));
  if (queue == nullptr) {
    transmit(to, sent, listen);
  } else if (!queue->submit(this, [this, to, sent, listen] { return transmit(to, sent, listen); })) {
    ++fabric_.tally().held_back;
  }
  return {};
}

TimePoint Attachment::transmit(const Endpoint& to, const Mad& mad, Duration listen) {
  const TimePoint timeout_at = fabric_.loop().now() + listen;
  auto answer = fabric_.exchange(where_, to, mad);
  if (!answer || listen == Duration{} || answer->time > timeout_at) return timeout_at;
  deliver_at(answer->time, to, std::move(answer->message));
  fabric_.tally().peak_in_flight = std::max<uint64_t>(fabric_.tally().peak_in_flight, incoming_.size());
  return answer->time;
}

Result<> Attachment::serve(MadClass mad_class, Method method) {
  for (const Attachment* other : fabric_.attachments_) {
    if (other != this && other->where_ == where_ && other->serves(mad_class, method)) {
      return fail("another program takes {} on {}", describe_requests(mad_class, method), to_string(local_.name));
    }
  }
  served_.emplace(mad_class, method);
  return {};
}

void Attachment::deliver_at(TimePoint when, const Endpoint& from, Message message) {
  if (lost_ || message.size() < Mad::header_size || message.size() > max_reply_size) return;
  const auto added = incoming_.emplace(when, Incoming{from, std::move(message)});
  if (added == incoming_.begin()) timer_.start_at(when, [this] { deliver_due(); });
}

void Attachment::deliver_due() {
  const TimePoint now = fabric_.loop().now();
  // What the receiver's own sends bring, with no latency, waits for the next turn of the loop.
  for (size_t left = incoming_.size(); left > 0 && !incoming_.empty() && incoming_.begin()->first <= now; --left) {
    const auto due = incoming_.extract(incoming_.begin());
    if (receiver_ != nullptr) receiver_->on_message(due.mapped().from, due.mapped().message);
  }
  if (!incoming_.empty()) timer_.start_at(incoming_.begin()->first, [this] { deliver_due(); });
}

void Attachment::lose() {
  if (std::exchange(lost_, true)) return;
  incoming_.clear();
  drop_held_back();
  timer_.start_after({}, [this] {
    if (receiver_ != nullptr) receiver_->on_port_lost(gone().value());
  });
}

}  // namespace ibx::sim
