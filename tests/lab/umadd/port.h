#pragma once

#include <deque>
#include <unordered_map>

#include "ibsim_client.h"

namespace umadd {

struct PortSpec {
  std::string device;
  uint8_t number = 1;
  std::string fabric;  // ibsim's socket name
  std::string node;
};

// What a test has done to a port's device.
enum class Condition : uint8_t {
  working,
  forbidden,         // may not be opened
  virtual_function,  // has no QP0, and sends only with a global route header
  removed,
  removed_quietly,  // as in older kernels: no reader wakes, and writes give EINVAL
};

// All zero where a MAD reaches nobody.
struct Target {
  uint64_t node = 0, port_guid = 0;
  uint8_t own_port = 0;  // the one that has the address and the M_Key: 0 on a switch
};

// A port of the lab's host, attached to a node in ibsim.
//
// ibsim attaches at port 1 only, and knows nothing of an adapter that is on two fabrics. So on the local node port 1
// and this port trade numbers, and the node's GUID is replaced by the device's.
class Port {
 public:
  using Pkeys = std::array<uint16_t, 8>;

  explicit Port(PortSpec spec);

  const PortSpec& spec() const { return spec_; }
  const std::string& description() const { return description_; }
  uint64_t device_guid() const { return device_guid_; }
  uint64_t port_guid() const { return port_guid_; }
  int fd() const { return traffic_.fd(); }

  Condition condition() const { return condition_; }
  void set_condition(Condition condition) { condition_ = condition; }
  bool is_removed() const { return condition_ >= Condition::removed; }

  // Makes this and `other`, if they are on one device, show the same node.
  void share_device_with(const Port& other);

  // Reads the port's state from ibsim again. The next five give what it read.
  void refresh();
  const IbsimClient::Block& info() const { return info_; }
  const Pkeys& pkeys() const { return pkeys_; }
  uint16_t lid() const { return static_cast<uint16_t>(get_big_endian(&info_[16], 2)); }
  unsigned lmc() const { return info_[34] & 7U; }
  bool has_lid(uint16_t wanted) const { return wanted != 0 && lid() >> lmc() == wanted >> lmc(); }

  void set_is_sm(bool is_sm) const { traffic_.control(IbsimClient::set_is_sm, {static_cast<uint8_t>(is_sm)}); }

  // Gets `attribute`, at once and off the wire, from the node that `like` would reach.
  std::optional<Mad> ask(uint16_t lid, const Mad& like, Attribute attribute) const;
  // Whom `mad` will reach. ibsim is asked once for each route or LID.
  Target target_of(uint16_t lid, const Mad& mad);
  void forget_lids() { node_at_lid_.clear(); }
  void forget_routes() { node_at_route_.clear(); }

  bool is_disguised() const { return spec_.number != 1 || port_count_ > 1; }
  bool is_local(uint64_t node) const { return node == ibsim_guid_; }
  void trade_first_hop(Mad& mad) const;
  void trade_selected_port(Mad& mad) const;
  void disguise_local_reply(Mad& mad) const;

  void enqueue(uint16_t lid, Mad mad) { unsent_.push_back({lid, std::move(mad)}); }
  bool has_unsent() const { return !unsent_.empty(); }
  // Gives ibsim as much of the queue as it has room for. The rest follows as it answers.
  void flush();
  // The packets that ibsim has delivered, without waiting.
  std::vector<IbsimClient::Packet> receive();
  // Forgets what ibsim still owes, since what it handed to another port never returns.
  void reopen_window();

 private:
  void trade(uint8_t& port) const;

  PortSpec spec_;
  Condition condition_ = Condition::working;
  IbsimClient traffic_;
  IbsimClient probe_;
  std::string description_;
  uint64_t ibsim_guid_ = 0;
  uint64_t device_guid_ = 0;
  uint64_t port_guid_ = 0;
  uint8_t port_count_;
  IbsimClient::Block info_{};
  Pkeys pkeys_{};
  std::unordered_map<std::string, Target> node_at_route_, node_at_lid_;
  std::deque<IbsimClient::Outgoing> unsent_;
  int with_ibsim_ = 0;
};

using Ports = std::deque<Port>;

}  // namespace umadd
