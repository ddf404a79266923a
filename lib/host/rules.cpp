#include "host/rules.h"

namespace ibx::host {

check::Findings apply_rules(const Evidence& evidence) {
  check::Findings findings{.gaps = evidence.inventory.gaps};
  for (const auto rule : {check_presence, check_device_files, check_pcie, check_firmware, check_port_states,
                          check_port_count, check_port_rates, check_partitions, check_ipoib, check_counters}) {
    rule(evidence, findings);
  }
  return findings;
}

check::Finding at_adapter(check::Kind kind, const DeviceId& device, std::string problem, std::string advice) {
  const LinkEnd end{device.name, device.guid != Guid{} ? std::optional(device.guid) : std::nullopt};
  return {.kind = kind, .places = {check::AtNode{{end}}}, .problem = std::move(problem), .advice = std::move(advice)};
}

check::Finding at_port(check::Kind kind, const LocalPort& port, std::string problem, std::string advice) {
  return {.kind = kind,
          .places = {check::AtPort{{end_of(port)}}},
          .problem = std::move(problem),
          .advice = std::move(advice)};
}

LinkEnd end_of(const LocalPort& port) {
  return {port.name.device, port.node_guid != Guid{} ? std::optional(port.node_guid) : std::nullopt, port.name.number,
          is_unicast(port.lid) ? std::optional(port.lid) : std::nullopt};
}

}  // namespace ibx::host
