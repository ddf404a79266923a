#include "port.h"

#include <algorithm>

namespace umadd {
namespace {

// ibsim spins when its socket to us is full, so only this many packets are with it at once.
constexpr int ibsim_window = 64;

// ibsim discards the rest in silence.
bool ibsim_returns(const Mad& mad) {
  return mad[at::base_version] == 1 && mad[at::class_version] <= 2 && mad[at::method] != trap_repress;
}

}  // namespace

Port::Port(PortSpec spec)
    : spec_(std::move(spec)),
      traffic_(spec_.fabric, spec_.node),
      probe_(spec_.fabric, spec_.node),
      port_count_(spec_.number) {
  Mad here(mad_size);
  here[at::mgmt_class] = directed_smp;
  const auto node = ask(permissive_lid, here, node_info);
  const auto name = ask(permissive_lid, here, node_description);
  if (!node || !name) die("the local node does not answer", EIO);
  device_guid_ = ibsim_guid_ = get_big_endian(&(*node)[at::node_guid], 8);
  port_guid_ = get_big_endian(&(*node)[at::port_guid], 8);
  const auto text = name->begin() + at::data;
  description_.assign(text, std::find(text, text + 64, 0));
}

void Port::share_device_with(const Port& other) {
  if (other.spec_.device != spec_.device) return;
  if (other.spec_.number < spec_.number) device_guid_ = other.device_guid_;
  port_count_ = std::max(port_count_, other.spec_.number);
}

void Port::refresh() {
  info_ = probe_.control(IbsimClient::get_port_info);
  const auto table = probe_.control(IbsimClient::get_pkeys);
  for (size_t i = 0; i < pkeys_.size(); ++i) pkeys_[i] = static_cast<uint16_t>(get_big_endian(&table[2 * i], 2));
}

std::optional<Mad> Port::ask(uint16_t lid, const Mad& like, Attribute attribute) const {
  Mad question{1, routed_smp, 1, get};
  question.resize(mad_size);
  put_big_endian(&question[at::attribute], 2, attribute);
  if (is_directed(like)) {
    question[at::mgmt_class] = directed_smp;
    question[at::hop_count] = like[at::hop_count];
    put_big_endian(&question[at::directed_lids], 4, both_lids_permissive);
    std::copy_n(&like[at::first_hop], max_hops, &question[at::first_hop]);
  }
  auto reply = probe_.exchange({lid, std::move(question)});
  if (!reply || reply->lost) return std::nullopt;
  return std::move(reply->mad);
}

Target Port::target_of(uint16_t lid, const Mad& mad) {
  std::string address = std::to_string(lid);
  if (is_directed(mad)) {
    const uint8_t* route = &mad[at::first_hop];
    address.append(1, ':').append(route, route + std::min(mad[at::hop_count], max_hops));
  }
  Target& target = (is_directed(mad) ? node_at_route_ : node_at_lid_)[address];
  if (target.node != 0) return target;
  if (const auto reply = ask(lid, mad, node_info)) {
    constexpr uint8_t switch_type = 2;
    target = {get_big_endian(&(*reply)[at::node_guid], 8), get_big_endian(&(*reply)[at::port_guid], 8),
              (*reply)[at::node_type] == switch_type ? uint8_t{0} : (*reply)[at::node_info_local_port]};
  }
  return target;
}

void Port::trade(uint8_t& port) const {
  if (port == 1) {
    port = spec_.number;
  } else if (port == spec_.number) {
    port = 1;
  }
}

void Port::trade_first_hop(Mad& mad) const {
  if (is_directed(mad)) trade(mad[at::first_hop]);
}

void Port::trade_selected_port(Mad& mad) const {
  if (is_performance(mad) && attribute_of(mad) != class_port_info) trade(mad[at::port_select]);
  if (is_smp(mad) && attribute_of(mad) == port_info) trade(mad[at::modifier_low_byte]);
}

void Port::disguise_local_reply(Mad& mad) const {
  trade_selected_port(mad);
  if (!is_smp(mad)) return;
  if (attribute_of(mad) == port_info) trade(mad[at::port_info_local_port]);
  if (attribute_of(mad) != node_info) return;
  mad[at::port_count] = std::max(mad[at::port_count], port_count_);
  put_big_endian(&mad[at::node_guid], 8, device_guid_);
  trade(mad[at::node_info_local_port]);
}

std::vector<IbsimClient::Packet> Port::receive() {
  const bool was_full = with_ibsim_ >= ibsim_window;
  auto packets = traffic_.receive_waiting();
  for (const auto& packet : packets) {
    if (with_ibsim_ > 0 && packet.mad[at::method] != trap) --with_ibsim_;  // a trap answers nothing of ours
  }
  std::erase_if(packets, [](const auto& packet) { return packet.lost; });  // the sender's timer will tell
  if (was_full) flush();
  return packets;
}

void Port::reopen_window() {
  with_ibsim_ = 0;
  flush();
}

void Port::flush() {
  auto end = unsent_.begin();
  for (; end != unsent_.end() && with_ibsim_ < ibsim_window; ++end) {
    if (ibsim_returns(end->mad)) ++with_ibsim_;
  }
  traffic_.send({std::make_move_iterator(unsent_.begin()), std::make_move_iterator(end)});
  unsent_.erase(unsent_.begin(), end);
}

}  // namespace umadd
