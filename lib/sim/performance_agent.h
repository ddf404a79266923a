#pragma once

#include <map>
#include <set>

#include "sim/agent.h"
#include "sim/subnet.h"
#include "wire/pma.h"

namespace ibx::sim {

// The performance agent of every node: `fabric.agent<PerformanceAgent>()`. A port that has had a link has carried a
// little traffic, and all other counts are zero until they are set. A port keeps its counts while it is down.
// As on real ones, the 64-bit SymbolErrorCounter and LinkDownedCounter of a node with ConnectX-7's device ID stay 0.
// A count is named by its Counter or, in the optional groups, by its stock name ("XmtDataSL3").
class PerformanceAgent final : public Agent {
 public:
  // Those of current hardware. Only switches honour AllPortSelect.
  static constexpr PmaCapabilities modern{PmaCapabilities::all_port_select | PmaCapabilities::extended |
                                          PmaCapabilities::xmit_wait | PmaCapabilities::rs_fec_counters |
                                          PmaCapabilities::qp1_dropped | PmaCapabilities::extended_errors};
  static constexpr Duration sample_tick = std::chrono::microseconds(1);

  explicit PerformanceAgent(const Subnet& subnet) : subnet_(subnet) {}

  void set_capabilities(PmaCapabilities of_every_node) { default_capabilities_ = of_every_node; }
  void set_capabilities(NodeIndex node, PmaCapabilities capabilities) { capabilities_[node] = capabilities; }
  [[nodiscard]] PmaCapabilities capabilities(NodeIndex node) const;
  // The node refuses the attribute, whatever it claims.
  void remove_attribute(NodeIndex node, const PmaAttribute& attribute) { removed_.emplace(node, attribute.id); }

  // Every attribute that has the count shows this value, or all ones where it does not fit.
  void set(PortRef port, std::string_view name, uint64_t value);
  void set(PortRef port, Counter counter, uint64_t value) { set(port, to_string(counter), value); }
  // From now on it grows with the loop's clock, while the link is up.
  void set_rate(PortRef port, std::string_view name, double per_second);
  void set_rate(PortRef port, Counter counter, double per_second) { set_rate(port, to_string(counter), per_second); }
  // The rates of data and packets that leave by `from` and arrive at its peer, as if for `so_far` already.
  void set_traffic(PortRef from, double bytes_per_second, Duration so_far = {});

  std::optional<Message> answer(const Delivery& delivery) override;
  void on_link_change(const Link& link, bool up) override;
  void on_restart(NodeIndex node) override;

 private:
  struct Count {
    uint64_t base = 0;
    double per_second = 0;
    std::optional<TimePoint> since;  // none while the link is down
    // By attribute id, the total when it was last reset there: narrow and wide fields are separate registers.
    std::map<uint16_t, uint64_t> cleared;

    [[nodiscard]] uint64_t total(TimePoint now) const;
    void restart(TimePoint now, bool growing);
  };
  using Counts = std::map<std::string, Count, std::less<>>;

  struct Sample {
    PmaData control;
    TimePoint begins, ends;
  };

  void add_first_traffic(PortRef port);
  Count& count(PortRef port, std::string_view name);
  Result<PmaData, uint16_t> serve(PortRef at, const PmaAttribute& attribute, bool is_set, const PmaData& asked);
  [[nodiscard]] Result<std::vector<PortRef>, uint16_t> selected_ports(PortRef at, PortNumber select) const;
  [[nodiscard]] const PmaAttribute& layout_at(PortRef port, const PmaAttribute& attribute) const;
  void write_counts(PmaData& data, PortRef port, const PmaAttribute& attribute) const;
  void reset(PortRef port, const PmaAttribute& attribute, uint64_t mask);

  [[nodiscard]] uint8_t status_of(const Sample& sample) const;
  PmaData control_sample(NodeIndex node, bool is_set, const PmaData& asked);
  [[nodiscard]] PmaData sample_result(NodeIndex node) const;

  const Subnet& subnet_;
  PmaCapabilities default_capabilities_ = modern;
  std::map<NodeIndex, PmaCapabilities> capabilities_;
  std::set<std::pair<NodeIndex, uint16_t>> removed_;
  std::map<PortRef, Counts> ports_;
  std::map<NodeIndex, Sample> samples_;
};

}  // namespace ibx::sim
