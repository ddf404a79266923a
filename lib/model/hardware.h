// What NVIDIA's devices tell of their cables and themselves, kept as it came. cable_facts.h and node_facts.h read it.
#pragma once

#include <map>

#include "base/time.h"
#include "model/failure.h"
#include "wire/nvidia.h"

namespace ibx {

// What was not asked for, or not given, is absent.
struct PortHardware {
  PortRef port;
  std::optional<nvidia::ErrorStatistics> errors;
  std::optional<nvidia::OperationPage> operation;  // only where its speed and FEC decide how to judge `errors`
  std::optional<nvidia::LinkDownPage> last_down;
  std::optional<nvidia::ModulePage> module;
  std::optional<nvidia::LaneMapping> lanes;  // only with an optical module
  bool power_in_microwatts = false;          // else in whole dBm
};

// Read only for a port that was named, and not stored in files.
struct PortDetails {
  PortRef port;
  std::optional<nvidia::OperationPage> operation;
  std::optional<nvidia::AdvicePage> advice;
  std::optional<nvidia::HistogramBins> bins;
  std::optional<nvidia::FecHistogram> histogram;
};

struct SwitchSensors {
  std::optional<nvidia::SystemInfo> system;
  std::optional<nvidia::Temperature> temperature;
  std::vector<nvidia::FanSpeed> fans;
  std::optional<nvidia::FanAlarms> fan_alarms;
  std::optional<nvidia::PowerSupplies> supplies;
};

struct NodeHardware {
  NodeIndex node = 0;
  std::optional<nvidia::GeneralInfo> info;
  std::string unsupported;  // why it gives less than was wanted, which is no failure: "it ignores the vendor class"
  SwitchSensors sensors;
};

// Which registers are wanted. Any of them brings each node's GeneralInfo.
struct HardwareParts {
  bool error_rates = false;
  bool modules = false;  // and why each link last went down
  bool sensors = false;

  static constexpr HardwareParts all() { return {true, true, true}; }
  [[nodiscard]] constexpr bool of_ports() const { return error_rates || modules; }
  [[nodiscard]] constexpr bool any() const { return of_ports() || sensors; }
};

// By InfiniBand port number, the number by which a switch's registers know the port.
using PortMap = std::map<PortNumber, uint8_t>;
using PortMaps = std::map<Guid, PortMap>;  // by node

struct Hardware {
  HardwareParts parts;              // what was asked for
  WallTime time;                    // when the reading ended
  std::vector<NodeHardware> nodes;  // in order; one that was not reached is left out
  std::vector<PortHardware> ports;  // in order; one that gave nothing is left out
  std::vector<PortDetails> details;
  std::vector<Failure> failures;  // in order of PortRef; or just one, of kind `not_run`
  PortMaps port_maps;             // for the next reading; not stored in files

  [[nodiscard]] const NodeHardware* find(NodeIndex node) const;
  [[nodiscard]] const PortHardware* find(PortRef port) const;
  void keep_only(const HardwareParts& wanted);
};

}  // namespace ibx
