#pragma once

#include <deque>
#include <map>
#include <set>

#include "collect/hardware_reader.h"
#include "mad/batch.h"
#include "mad/nvidia.h"

namespace ibx {

// The reading of one NVIDIA node: a list of steps, each of one request, which answers may lengthen.
class RegisterReader {
 public:
  struct Asked {
    PortNumber port;
    nvidia::Agent agent;  // each port of an adapter has its own
  };

  // It adds what it learns to `into`, and then runs `done`, which may destroy it.
  RegisterReader(Batch& batch, const Node& node, NodeIndex index, const HardwareOptions& options, Hardware& into,
                 std::function<void()> done)
      : batch_(batch), node_(node), options_(options), into_(into), done_(std::move(done)), own_{index} {}

  void start(const nvidia::Agent& agent, std::vector<Asked> ports);

 private:
  struct Step {
    std::string_view name;  // "PDDR page 3"
    uint16_t register_id;
    std::function<void(Bytes)> take;
    nvidia::Selector selector;
    std::optional<size_t> port;  // a place in `asked_`
  };

  template <typename Register>
  static Step step_for(std::string_view name, std::optional<Register>& into, std::optional<size_t> port = {});

  void take_general_info(const MadResult<Reply>& reply);
  void plan_port(size_t port);
  void take_errors(size_t port, const nvidia::ErrorStatistics& counts);
  void take_module(size_t port, const nvidia::ModulePage& page);
  void plan_sensors();
  void plan_fans(uint16_t tachometers);
  void plan_port_map();
  void take_local_port(uint16_t register_id, unsigned port, uint8_t local);
  [[nodiscard]] bool maps_all_ports() const;
  bool name_port(Step& step);

  void drop_steps(uint16_t register_id);
  void advance();
  void take_refusal(const Step& step, const MadFailure& why);
  void fail(std::string_view what, std::optional<size_t> port, const MadFailure& why);
  void finish();

  Batch& batch_;
  const Node& node_;
  const HardwareOptions& options_;
  Hardware& into_;
  std::function<void()> done_;

  nvidia::Agent agent_;
  std::vector<Asked> asked_;
  NodeHardware own_;
  std::vector<PortHardware> ports_;  // these two are in the order of `asked_`
  std::vector<PortDetails> details_;

  std::deque<Step> steps_;
  std::set<std::string_view> lacking_;  // the names of steps that the node does not have
  std::set<size_t> failed_ports_;
  PortMap local_ports_;
  bool has_plib_ = false;
  std::optional<bool> gives_microwatts_;
};

}  // namespace ibx
