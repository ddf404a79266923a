#include "mad_layer.h"

#include <endian.h>

#include <algorithm>

namespace umadd {
namespace {

// The kernel refuses a directed route that does not leave by the port that was opened.
bool has_bad_route(const Port& port, const Header& header, const Mad& mad) {
  if (!is_directed(mad) || is_response(mad) || be16toh(header.lid) != permissive_lid) return false;
  const uint8_t hops = mad[at::hop_count];
  return mad[at::hop_pointer] != 0 || hops > max_hops || (hops > 0 && mad[at::first_hop] != port.spec().number);
}

// A wrong queue pair or P_Key index is no error to the sender; the packet just never arrives.
bool is_well_addressed(const Port& port, const Header& header, const Mad& mad) {
  if (be32toh(header.qpn) != queue_pair_of(mad)) return false;
  constexpr uint64_t sa_guid = 0x0200000000000002;  // the only destination that the lab knows by GID
  // A performance or vendor agent is found by its LID, whatever the GID.
  if (header.grh_present != 0 && !is_performance(mad) && !is_nvidia(mad) &&
      get_big_endian(&header.gid[8], 8) != sa_guid)
    return false;
  return is_smp(mad) || (header.pkey_index < port.pkeys().size() && (port.pkeys()[header.pkey_index] & 0x7fff) != 0);
}

// ibsim keeps P_Key tables and ignores them. What a limited member sends, only a full member takes.
bool passes_partitions(const Port& port, const Header& header, const Mad& mad) {
  constexpr uint16_t full_member = 0x8000;
  const uint16_t pkey = port.pkeys()[header.pkey_index], lid = be16toh(header.lid);
  if ((pkey & full_member) != 0 || port.has_lid(lid)) return true;
  const auto table = port.ask(lid, mad, pkey_table);
  for (size_t entry = 0; table && entry < 32; ++entry) {
    if (get_big_endian(&(*table)[at::data + 2 * entry], 2) == (uint64_t{pkey} | full_member)) return true;
  }
  return false;
}

long& counter_for(Tally& tally, const Mad& mad) {
  if (is_smp(mad)) return tally.smp;
  return is_performance(mad) ? tally.perf : tally.other;
}

}  // namespace

MadLayer::MadLayer(EventLoop& loop, Ports& ports, Wire& wire, VendorLink& vendor, MKeys& keys)
    : loop_(loop), ports_(ports), wire_(wire), vendor_(vendor), keys_(keys) {
  loop_.watch(vendor_.fd(), [this] { take_vendor_replies(); });
  for (Port& port : ports_) loop_.watch(port.fd(), [this, &port] { receive(port); });
}

void MadLayer::detach(DeviceFile& file) {
  send_written(file);
  std::erase(files_, &file);
  drop_requests([&](const Request& request) { return request.file == &file; });
}

void MadLayer::remove(const Port& port) {
  for (DeviceFile* file : files_) {
    if (&file->port == &port) file->lose_device();
  }
  drop_requests([&](const Request& request) { return &request.file->port == &port; });
}

int MadLayer::add_agent(DeviceFile& file, Agent agent) {
  const uint8_t wanted = agent.mgmt_class;
  if (file.dead_write_error != 0) return -EPIPE;
  if (file.port.condition() == Condition::virtual_function && (wanted == routed_smp || wanted == directed_smp)) {
    return -EPROTONOSUPPORT;
  }
  if (agent.rmpp && (wanted == routed_smp || wanted == directed_smp || wanted == performance)) return -EINVAL;
  for (size_t method = 0; method < agent.methods.size(); ++method) {
    if (agent.methods[method] && server_of(file.port, wanted, agent.version, method)) return -EINVAL;
  }
  auto* const vacant = std::find(file.agents.begin(), file.agents.end(), std::nullopt);
  if (vacant == file.agents.end()) return -ENOMEM;
  agent.id = ++last_agent_;
  *vacant = agent;
  return static_cast<int>(vacant - file.agents.begin());
}

int MadLayer::remove_agent(DeviceFile& file, uint32_t slot) {
  if (!file.has_agent(slot)) return -EINVAL;
  send_written(file);
  drop_requests([&](const Request& request) { return request.file == &file && request.header.id == slot; });
  file.agents[slot].reset();
  return 0;
}

int MadLayer::send(DeviceFile& file, const Header& header, Mad mad) {
  if (file.dead_write_error != 0) return -file.dead_write_error;
  if (!file.has_agent(header.id)) return -EIO;
  if (file.port.condition() == Condition::virtual_function && header.grh_present == 0) return -EINVAL;
  const bool segmented = file.agents[header.id]->rmpp && (mad[at::rmpp_flags] & 1) != 0;
  if (!segmented && mad.size() > mad_size) return -EINVAL;
  if (!segmented) mad.resize(mad_size);
  if (has_bad_route(file.port, header, mad)) return -EINVAL;
  if (!is_response(mad)) return send_request(file, header, std::move(mad));
  transmit(file.port, header, std::move(mad), nullptr);
  return 0;
}

void MadLayer::send_written(DeviceFile& file) {
  if (!file.socket) return;
  while (auto message = file.socket->receive()) {
    const int error = send(file, message->header, std::move(message->mad));
    if (error < 0) die("a write that must fail, on a wire with 'sockets'", -error);
  }
}

int MadLayer::send_request(DeviceFile& file, const Header& header, Mad mad) {
  put_big_endian(&mad[at::transaction_id], 4, file.agents[header.id]->id);
  const uint64_t transaction = transaction_of(mad);
  if (requests_.contains(transaction)) return -EINVAL;
  ++counter_for(file.tally, mad);
  if (header.timeout_ms == 0) {  // nothing waits for an answer, so any answer is dropped
    transmit(file.port, header, std::move(mad), nullptr);
    return 0;
  }
  if (++file.tally.waiting > file.tally.peak) {
    file.tally.peak = std::max(file.tally.peak, file.tally.waiting - count_expired(file));
  }
  const Request& request = requests_[transaction] = {&file, header, std::move(mad), header.retries};
  const WindowKey key = window_of(request);
  windows_[key].held_back.push_back(transaction);
  send_held_back(key);
  if (!request.sent) ++file.tally.held_back;
  return 0;
}

// On a busy machine this program can be late in ending them, where a kernel would not be.
long MadLayer::count_expired(const DeviceFile& file) const {
  return std::count_if(requests_.begin(), requests_.end(), [&file, time = now()](const auto& entry) {
    const Request& request = entry.second;
    return request.file == &file && request.sent && request.retries_left == 0 && request.timeout.first <= time;
  });
}

MadLayer::WindowKey MadLayer::window_of(const Request& request) {
  return {&request.file->port, is_smp(request.mad) ? uint8_t{routed_smp} : request.mad[at::mgmt_class]};
}

void MadLayer::send_held_back(WindowKey key) {
  Window& window = windows_[key];
  const size_t limit = wire_.kernel_window(key.second);
  while (!window.held_back.empty() && (limit == 0 || window.awaiting_answer < limit)) {
    const uint64_t transaction = window.held_back.front();
    window.held_back.pop_front();
    ++window.awaiting_answer;
    Request& request = requests_.at(transaction);
    request.sent = true;
    attempt(transaction, request);
  }
}

void MadLayer::leave_window(uint64_t transaction, const Request& request) {
  loop_.cancel(request.timeout);
  Window& window = windows_[window_of(request)];
  if (request.sent) {
    --window.awaiting_answer;
  } else {
    std::erase(window.held_back, transaction);
  }
}

void MadLayer::drop_requests(const std::function<bool(const Request&)>& unwanted) {
  for (const auto& [transaction, request] : requests_) {
    if (unwanted(request)) leave_window(transaction, request);
  }
  std::erase_if(requests_, [&](const auto& entry) { return unwanted(entry.second); });
  for (const auto& [key, window] : windows_) send_held_back(key);
}

void MadLayer::attempt(uint64_t transaction, Request& request) {
  request.timeout =
      loop_.at(now() + Micros{request.header.timeout_ms} * 1000, [this, transaction] { expire(transaction); });
  transmit(request.file->port, request.header, request.mad, &request);
}

void MadLayer::expire(uint64_t transaction) {
  const auto found = requests_.find(transaction);
  Request& request = found->second;
  DeviceFile& file = *request.file;
  if (request.retries_left-- > 0) {
    ++file.tally.resent;
    attempt(transaction, request);
    return;
  }
  ++file.tally.timed_out;
  --file.tally.waiting;
  const WindowKey key = window_of(request);
  leave_window(transaction, request);
  request.header.status = ETIMEDOUT;
  request.mad.resize(mad_header_size);
  file.deliver(request.header, std::move(request.mad));
  requests_.erase(found);
  send_held_back(key);
}

void MadLayer::transmit(Port& port, const Header& header, Mad mad, Request* request) {
  const uint16_t lid = be16toh(header.lid);
  if (wire_.loses_next() || !is_well_addressed(port, header, mad)) return;
  if ((is_performance(mad) || is_nvidia(mad)) && !passes_partitions(port, header, mad)) return;
  if (is_nvidia(mad) && request != nullptr) return pass_to_vendor_agent(port, lid, std::move(mad), *request);
  if (!is_smp(mad) && !is_performance(mad)) {
    carry_between_ports(port, lid, mad);
    return;
  }
  if (is_directed(mad)) {
    if (get_big_endian(&mad[at::directed_lids], 4) != both_lids_permissive) return;  // ibsim lacks combined routes
    mad[at::hop_pointer] = 0;
  }
  port.trade_first_hop(mad);
  if (request != nullptr && keys_.concern(mad)) {
    request->keyed = port.target_of(lid, mad);
    if (!keys_.admit(request->keyed, mad)) return;
  }
  // A subnet manager may be giving LIDs to other nodes.
  if (is_smp(mad) && mad[at::method] == set) std::ranges::for_each(ports_, &Port::forget_lids);
  if (request == nullptr || book(port, lid, mad, *request)) pass_to_ibsim(port, lid, std::move(mad));
}

// Waking ibsim costs more than a MAD does. So while others are in flight, MADs gather for part of the time that the
// wire gives them anyway.
void MadLayer::pass_to_ibsim(Port& port, uint16_t lid, Mad mad) {
  constexpr Micros longest_gathering = 100;
  const Micros gathering = requests_.size() > 1 ? std::min(wire_.one_way(), longest_gathering) : 0;
  const bool first = !port.has_unsent();
  port.enqueue(lid, std::move(mad));
  if (gathering == 0) {
    port.flush();
  } else if (first) {
    loop_.at(now() + gathering, [&port] { port.flush(); });
  }
}

// Between the lab's ports a message travels whole: ibsim would cut an RMPP transfer at 256 bytes.
void MadLayer::carry_between_ports(const Port& port, uint16_t lid, const Mad& mad) {
  for (const Port& peer : ports_) {
    if (peer.spec().fabric != port.spec().fabric || !peer.has_lid(lid)) continue;
    if (&peer != &port && !port.ask(lid, mad, node_info)) continue;
    loop_.at(now() + wire_.one_way(), [this, &peer, from = port.lid(), mad] { arrive(peer, from, mad); });
  }
}

void MadLayer::pass_to_vendor_agent(Port& port, uint16_t lid, Mad mad, Request& request) {
  request.node = port.target_of(lid, mad).node;
  if (request.node == 0 || !book(port, lid, mad, request)) return;
  VendorLink::Packet packet{port.is_local(request.node) ? port.device_guid() : request.node, 0, lid, 0, {}};
  while (&ports_[packet.port_index] != &port) ++packet.port_index;
  std::copy_n(mad.begin(), mad_size, packet.mad.begin());
  vendor_.send(packet);
}

void MadLayer::take_vendor_replies() {
  while (const auto packet = vendor_.receive()) {
    Mad mad(packet->mad.begin(), packet->mad.end());
    const auto found = requests_.find(transaction_of(mad));
    if (found == requests_.end()) continue;
    loop_.at(found->second.reply_due, [this, &port = ports_.at(packet->port_index), from = packet->lid,
                                       reply = std::move(mad)]() mutable { arrive(port, from, std::move(reply)); });
  }
}

// Finds the node that a request will reach and queues it there; false if the node drops it.
bool MadLayer::book(Port& port, uint16_t lid, Mad& mad, Request& request) {
  if (wire_.has_queues() || port.is_disguised()) request.node = port.target_of(lid, mad).node;
  if (port.is_local(request.node)) port.trade_selected_port(mad);
  const auto due = wire_.admit(port.spec().fabric, request.node, mad);
  if (due) {
    request.reply_due = *due;
  } else {
    ++request.file->tally.overflowed;
  }
  return due.has_value();
}

void MadLayer::receive(Port& port) {
  for (auto& packet : port.receive()) {
    Mad& mad = packet.mad;
    const auto found = is_response(mad) ? requests_.find(transaction_of(mad)) : requests_.end();
    if (found == requests_.end()) {
      arrive(port, packet.from, std::move(mad));
      continue;
    }
    keys_.show(found->second.keyed, found->second.mad, mad);
    port.trade_first_hop(mad);
    if (port.is_local(found->second.node)) port.disguise_local_reply(mad);
    loop_.at(found->second.reply_due, [this, &port, from = packet.from, reply = std::move(mad)]() mutable {
      arrive(port, from, std::move(reply));
    });
  }
}

void MadLayer::arrive(const Port& port, uint16_t from, Mad mad) {
  const auto recipient = is_response(mad)
                             ? finish_request(transaction_of(mad))
                             : server_of(port, mad[at::mgmt_class], mad[at::class_version], mad[at::method]);
  if (!recipient) return;
  Header header{};
  header.id = recipient->slot;
  header.lid = htobe16(from);
  header.qpn = htobe32(queue_pair_of(mad));
  if (!recipient->file->agents[header.id]->rmpp) mad.resize(mad_size);
  recipient->file->deliver(header, std::move(mad));
}

std::optional<MadLayer::Recipient> MadLayer::server_of(const Port& port, uint8_t mgmt_class, uint8_t version,
                                                       size_t method) const {
  for (DeviceFile* file : files_) {
    if (&file->port != &port) continue;
    for (uint32_t slot = 0; slot < file->agents.size(); ++slot) {
      const auto& agent = file->agents[slot];
      if (agent && agent->mgmt_class == mgmt_class && agent->version == version && agent->methods[method]) {
        return Recipient{file, slot};
      }
    }
  }
  return std::nullopt;
}

std::optional<MadLayer::Recipient> MadLayer::finish_request(uint64_t transaction) {
  const auto entry = requests_.extract(transaction);
  if (!entry) return std::nullopt;
  --entry.mapped().file->tally.waiting;
  leave_window(transaction, entry.mapped());
  send_held_back(window_of(entry.mapped()));
  return Recipient{entry.mapped().file, entry.mapped().header.id};
}

}  // namespace umadd
