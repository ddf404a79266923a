#pragma once

#include <string>
#include <vector>

#include "umadd/ibsim_client.h"
#include "vhca/messages.h"

namespace cable {

// One virtual adapter: its file in the kernel on one side, and its node in ibsim on the other.
class Adapter {
 public:
  // `fabric` is the name of ibsim's socket.
  Adapter(std::string name, std::string fabric, const std::string& node);

  const std::string& name() const { return name_; }
  bool shares_fabric_with(const Adapter& other) const { return fabric_ == other.fabric_; }
  bool is_active() const;
  bool owns(uint16_t lid) const { return port_.lid != 0 && lid >> port_.lmc == port_.lid >> port_.lmc; }
  int kernel_fd() const { return kernel_; }
  int ibsim_fd() const { return traffic_.fd(); }

  void plug_in();
  void unplug();
  // Tells the kernel of any change to the port in ibsim.
  void follow_port();

  bool read_from_kernel(vhca_message& message) const;
  void tell_kernel(const vhca_message& message) const;

  void set_is_sm(bool is_sm) const;
  void send_to_ibsim(uint16_t lid, umadd::Mad mad);
  // Hands the kernel all that ibsim has for it.
  void drain_ibsim();

 private:
  umadd::Mad ask_own_node(umadd::Attribute attribute) const;
  void deliver(uint16_t from, umadd::Mad mad);

  std::string name_;
  std::string fabric_;
  umadd::IbsimClient traffic_;
  vhca_port port_{};
  int kernel_ = -1;
  // ibsim overwrites the top 16 bits of a transaction id. These are they, by the 16 bits that follow.
  std::vector<uint16_t> top_bits_ = std::vector<uint16_t>(1 << 16);
};

}  // namespace cable
