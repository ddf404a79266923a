#pragma once

#include "config/vs_keys.h"
#include "mad/engine.h"
#include "model/hardware.h"
#include "model/partitions.h"

namespace ibx {

struct HardwareOptions {
  HardwareParts parts;
  VsKeys keys;
  // In order. With these, only their nodes are asked, and a port need not be linked. Port 0 stands for a node alone.
  std::optional<std::vector<PortRef>> only;
  bool details = false;
  PortMaps port_maps;                      // of a reading since the last discovery, which spare asking for them again
  const Partitions* partitions = nullptr;  // with them, ports that would drop the request are not asked
};

// Asks NVIDIA's nodes side by side, each for one thing at a time. It sends only Gets of GeneralInfo and of registers.
// The graph must outlive the task. `done` runs from the event loop.
std::unique_ptr<Task> start_reading_hardware(Engine& engine, const Graph& graph, HardwareOptions options,
                                             std::function<void(Hardware)> done);
Hardware read_hardware(Engine& engine, const Graph& graph, const HardwareOptions& options);

}  // namespace ibx
