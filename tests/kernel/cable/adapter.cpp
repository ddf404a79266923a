#include "adapter.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "port_info.h"

namespace cable {
namespace {

namespace at = umadd::at;
using umadd::get_big_endian;
using umadd::IbsimClient;
using umadd::Mad;
using umadd::put_big_endian;

constexpr uint64_t link_local_prefix = 0xfe80ULL << 48;
constexpr uint32_t management_qkey = 0x80010000;
constexpr uint16_t default_pkey = 0xffff;

size_t agent_of(const Mad& mad) { return get_big_endian(&mad[at::transaction_id + 2], 2); }

void take_port_info(vhca_port& port, const IbsimClient::Block& info) {
  const uint64_t prefix = get_big_endian(&info[field::gid_prefix], 8);
  port.prefix = htobe64(prefix != 0 ? prefix : link_local_prefix);
  port.lid = get_big_endian(&info[field::lid], 2);
  port.sm_lid = get_big_endian(&info[field::sm_lid], 2);
  port.capabilities = get_big_endian(&info[field::capabilities], 4);
  port.width = info[field::width];
  port.state = info[field::state] & 0x0f;
  port.physical_state = info[field::physical_state] >> 4;
  port.lmc = info[field::lmc] & 0x07;
  port.sm_sl = info[field::sm_sl] & 0x0f;
  // The kernel numbers the extended speeds from 16.
  const uint8_t extended_speed = info[field::extended_speed] & 0xf0;
  port.speed = extended_speed != 0 ? extended_speed : info[field::speed] >> 4;
}

// ibsim's ports do not claim ClientReregister, as real ones do. A switch's external ports claim nothing.
void claim_client_reregister(Mad& port_info) {
  uint8_t* mask = &port_info[at::data + field::capabilities];
  if (const uint64_t claimed = get_big_endian(mask, 4)) put_big_endian(mask, 4, claimed | can_reregister_clients);
}

}  // namespace

Adapter::Adapter(std::string name, std::string fabric, const std::string& node)
    : name_(std::move(name)), fabric_(std::move(fabric)), traffic_(fabric_, node) {
  const Mad info = ask_own_node(umadd::node_info);
  const Mad description = ask_own_node(umadd::node_description);
  name_.copy(port_.name, sizeof port_.name - 1);
  memcpy(port_.description, &description[at::data], sizeof port_.description);
  memcpy(&port_.node_guid, &info[at::node_guid], sizeof port_.node_guid);
  memcpy(&port_.port_guid, &info[at::port_guid], sizeof port_.port_guid);
}

Mad Adapter::ask_own_node(umadd::Attribute attribute) const {
  Mad question{1, umadd::directed_smp, 1, umadd::get};
  question.resize(umadd::mad_size);
  put_big_endian(&question[at::attribute], 2, attribute);
  put_big_endian(&question[at::directed_lids], 4, umadd::both_lids_permissive);
  const auto reply = traffic_.exchange({umadd::permissive_lid, question});
  if (!reply || reply->lost) umadd::die("the node of " + name_ + " does not answer", EIO);
  return reply->mad;
}

bool Adapter::is_active() const { return port_.state == state_active; }

void Adapter::plug_in() {
  if (kernel_ >= 0) return;
  follow_port();
  kernel_ = open("/dev/vhca", O_RDWR | O_CLOEXEC);
  if (kernel_ < 0) umadd::die("/dev/vhca");
  tell_kernel({.kind = VHCA_PORT, .is_sm = 0, .port = port_});
}

void Adapter::unplug() {
  // Removal waits for the device's users, and they may be waiting for packets.
  if (kernel_ >= 0) std::thread(close, std::exchange(kernel_, -1)).detach();
}

void Adapter::follow_port() {
  vhca_port was;
  memcpy(&was, &port_, sizeof was);
  take_port_info(port_, traffic_.control(IbsimClient::get_port_info));
  const auto pkeys = traffic_.control(IbsimClient::get_pkeys);
  for (size_t i = 0; i < VHCA_PKEYS; ++i) port_.pkeys[i] = get_big_endian(&pkeys[2 * i], 2);
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding was copied too
  if (memcmp(&was, &port_, sizeof was) != 0) tell_kernel({.kind = VHCA_PORT, .is_sm = 0, .port = port_});
}

bool Adapter::read_from_kernel(vhca_message& message) const {
  return kernel_ >= 0 && read(kernel_, &message, sizeof message) > 0;
}

void Adapter::tell_kernel(const vhca_message& message) const {
  const size_t size = message.kind == VHCA_PACKET ? VHCA_PACKET_HEADER + message.packet.length : sizeof message;
  if (kernel_ >= 0 && write(kernel_, &message, size) < 0) umadd::die("write to " + name_);
}

void Adapter::set_is_sm(bool is_sm) const { traffic_.control(IbsimClient::set_is_sm, {is_sm}); }

void Adapter::send_to_ibsim(uint16_t lid, Mad mad) {
  if (!umadd::is_response(mad)) top_bits_[agent_of(mad)] = get_big_endian(&mad[at::transaction_id], 2);
  if (umadd::is_directed(mad)) mad[at::hop_pointer] = 0;  // ibsim makes the first hop itself
  traffic_.send({{lid, std::move(mad)}});
}

void Adapter::drain_ibsim() {
  for (auto& packet : traffic_.receive_waiting()) {
    if (!packet.lost) deliver(packet.from, std::move(packet.mad));
  }
}

void Adapter::deliver(uint16_t from, Mad mad) {
  const bool response = umadd::is_response(mad);
  const uint8_t hops = mad[at::hop_count];
  if (response) put_big_endian(&mad[at::transaction_id], 2, top_bits_[agent_of(mad)]);
  // The hop pointer, as it comes off a wire.
  if (umadd::is_directed(mad)) mad[at::hop_pointer] = response ? std::min<uint8_t>(hops, 1) : hops;
  if (umadd::is_smp(mad) && umadd::attribute_of(mad) == umadd::port_info) {
    claim_client_reregister(mad);
    if (hops <= 1) follow_port();  // a Set may have changed this very port
  }
  vhca_message message{.kind = VHCA_PACKET, .is_sm = 0, .packet = {}};
  vhca_packet& packet = message.packet;
  packet.qp = packet.source_qp = umadd::queue_pair_of(mad);
  packet.qkey = management_qkey;
  packet.pkey = default_pkey;
  packet.lid = port_.lid;
  packet.source_lid = umadd::is_directed(mad) ? umadd::permissive_lid : from;
  packet.length = umadd::mad_size;
  std::copy(mad.begin(), mad.end(), packet.payload);
  tell_kernel(message);
}

}  // namespace cable
