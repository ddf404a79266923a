// Whether a host is fit to run a job. Each rule adds findings and gaps, and none reads another's.
#pragma once

#include "host/last_run.h"
#include "wire/rate_floor.h"

namespace ibx::host {

// What a host is held to.
struct Expectation {
  std::optional<unsigned> ports;  // that are Active
  std::optional<RateFloor> rate;
  std::vector<std::string> firmware;  // any of these will do
  check::Thresholds thresholds;
};

struct Evidence {
  const Inventory& inventory;
  const LastRun& past;  // with this run added
  const InventoryOptions& options;
  const Expectation& expected;
  UnixTime now;
  std::vector<ActivePort> active = inventory.active_ports();

  // Whether it is neither Active, nor ever known to have had a cable.
  [[nodiscard]] bool is_spare(const HostPort& port) const {
    return !port.link_up() && !port.has_been_up && past.find(port.name) == nullptr;
  }
  [[nodiscard]] bool is_missing(const KnownAdapter& adapter) const {
    return adapter.is_gone && !options.excludes(adapter);
  }
};

void check_presence(const Evidence& evidence, check::Findings& findings);
void check_device_files(const Evidence& evidence, check::Findings& findings);
void check_pcie(const Evidence& evidence, check::Findings& findings);
void check_firmware(const Evidence& evidence, check::Findings& findings);

void check_port_states(const Evidence& evidence, check::Findings& findings);
void check_port_count(const Evidence& evidence, check::Findings& findings);
void check_port_rates(const Evidence& evidence, check::Findings& findings);
void check_partitions(const Evidence& evidence, check::Findings& findings);
void check_ipoib(const Evidence& evidence, check::Findings& findings);

void check_counters(const Evidence& evidence, check::Findings& findings);

// Runs all of them, after the gaps of the inventory.
check::Findings apply_rules(const Evidence& evidence);

// For the rules.
check::Finding at_adapter(check::Kind kind, const DeviceId& device, std::string problem, std::string advice);
check::Finding at_port(check::Kind kind, const LocalPort& port, std::string problem, std::string advice);
LinkEnd end_of(const LocalPort& port);

}  // namespace ibx::host
