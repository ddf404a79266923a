#pragma once

#include <map>

#include "base/result.h"
#include "sim/agent.h"
#include "wire/nvidia.h"

namespace ibx::sim {

// NVIDIA's vendor class: GeneralInfo, and Gets of the registers that ibx reads. Links between switches have optical
// cables, and those to hosts copper ones. A Quantum-2 or Quantum-3 has two ports on each module, whose lanes it
// numbers together. A Quantum-3 maps its ports only in PLLP.
class VendorAgent final : public Agent {
 public:
  struct PortState {
    double raw_ber = 0, effective_ber = 0, symbol_ber = 0;  // the counts grow at these rates
    Duration counted_for = std::chrono::hours(26);          // when the fabric was made
    uint16_t fec = 12;
    uint8_t down_reason = 0;
    uint16_t advice_code = 0;
    std::string advice = "No issue was observed";
    std::string serial;
    bool is_optical = false;
    double celsius = 0;
    std::array<double, 4> rx_dbm{};
  };

  struct NodeState {
    std::array<uint32_t, 3> firmware{};
    Duration uptime{};  // when the fabric was made
    double celsius = 0;
    std::vector<uint16_t> fan_rpm;
    uint64_t key = 0;
    bool offers_registers = true;
    bool takes_infiniband_numbers = true;  // a switch's own are odd and count down, where they fit
    bool maps_ports = true, maps_lanes = true;
    bool gives_microwatts = true;
  };

  explicit VendorAgent(Fabric& fabric);

  std::optional<Message> answer(const Delivery& delivery) override;

  // A healthy state is made up on first use.
  PortState& edit(PortRef port) { return ports_.try_emplace(port, state_of(port)).first->second; }
  NodeState& edit(NodeIndex node) { return nodes_.try_emplace(node, state_of(node)).first->second; }
  // Requests that were ignored for their VS_Key.
  [[nodiscard]] uint64_t key_violations() const { return key_violations_; }

 private:
  using Register = std::array<uint8_t, nvidia::block_size>;

  [[nodiscard]] PortState state_of(PortRef port) const;
  [[nodiscard]] NodeState state_of(NodeIndex node) const;
  [[nodiscard]] nvidia::GeneralInfo general_info(NodeIndex node) const;
  [[nodiscard]] PortNumber infiniband_port(NodeIndex node, unsigned local_port) const;
  [[nodiscard]] Register read_module(PortRef port, bool in_microwatts) const;
  [[nodiscard]] Result<Register, uint16_t> read_map(PortRef port, uint32_t id) const;
  // The error is a MAD's status.
  [[nodiscard]] Result<Register, uint16_t> read_port(NodeIndex node, uint32_t id, const nvidia::PortIndex& index) const;
  [[nodiscard]] Result<Register, uint16_t> read_node(NodeIndex node, uint32_t id, Bytes request) const;

  Fabric& fabric_;
  TimePoint began_;
  uint64_t key_violations_ = 0;
  std::map<PortRef, PortState> ports_;
  std::map<NodeIndex, NodeState> nodes_;
};

}  // namespace ibx::sim
