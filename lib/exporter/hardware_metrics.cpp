#include "exporter/hardware_metrics.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "model/analysis/hardware_limits.h"
#include "model/cables.h"
#include "model/naming/names.h"

namespace ibx {
namespace {

void add_if_known(MetricFamily& family, std::string_view labels, std::optional<double> value) {
  if (value) family.add_real(labels, *value);
}

std::string with_label(std::string_view labels, std::string_view name, std::string_view value) {
  return fmt::format("{},{}", labels, metric_label(name, value));
}

class CableMetrics {
 public:
  void add(const std::string& labels, const Node& node, const PortFacts& port) {
    if (port.since_clear) add_rates(port_labels_->add(labels), *port.since_clear);
    if (!port.module) return;
    // The chips of a switch share a module, and each has the light of its own plane.
    if (sockets_.emplace(guid_of_whole(node), port.port.port).second) add_module(labels, *port.module);
    add_light(labels, *port.module);
  }

  void move_to(std::vector<MetricFamily>& all) {
    for (MetricFamily* family : {&raw_, &effective_, &symbol_, &bits_, &raw_errors_, &effective_errors_,
                                 &symbol_errors_, &info_, &celsius_, &rx_, &tx_, &alarm_}) {
      all.push_back(std::move(*family));
    }
  }

 private:
  void add_rates(LabelSets::Id labels, const ErrorRates& rates) {
    if (rates.raw) raw_.add_real(labels, *rates.raw);
    if (rates.effective) effective_.add_real(labels, *rates.effective);
    if (rates.symbol) symbol_.add_real(labels, *rates.symbol);
    bits_.add(labels, rates.bits);
    raw_errors_.add(labels, std::accumulate(rates.lane_errors.begin(), rates.lane_errors.end(), uint64_t{0}));
    effective_errors_.add(labels, rates.effective_errors);
    if (rates.symbol_errors) symbol_errors_.add(labels, *rates.symbol_errors);
  }

  void add_module(const std::string& labels, const Module& module) {
    info_.add(
        fmt::format("{},{},{},{},{}", labels, metric_label("type", module.type), metric_label("vendor", module.vendor),
                    metric_label("part_number", module.part), metric_label("serial_number", module.serial)),
        1);
    add_if_known(celsius_, labels, module.celsius.highest());
  }

  void add_light(const std::string& labels, const Module& module) {
    for (const auto& [family, gauge] : {std::pair(&rx_, &module.rx_dbm), std::pair(&tx_, &module.tx_dbm)}) {
      for (size_t lane = 0; lane < gauge->values.size(); ++lane) {
        family->add_real(with_label(labels, "lane", std::to_string(lane)), gauge->values[lane]);
      }
    }
    if (std::ranges::any_of(gauge_kinds, [&](const GaugeKind& kind) { return !(module.*kind.gauge).values.empty(); })) {
      alarm_.add(labels, troubles_of(PortFacts{.module = module}, {}).empty() ? 0 : 1);
    }
  }

  std::set<std::pair<Guid, PortNumber>> sockets_;
  std::shared_ptr<LabelSets> port_labels_ = std::make_shared<LabelSets>();
  MetricFamily raw_{"infiniband_cable_raw_ber", "Bit error rate before error correction, since the last clear.",
                    port_labels_};
  MetricFamily effective_{"infiniband_cable_effective_ber",
                          "Bit error rate after error correction, since the last clear.", port_labels_};
  MetricFamily symbol_{"infiniband_cable_symbol_ber", "Bit error rate after retransmission too, since the last clear.",
                       port_labels_};
  MetricFamily bits_{"infiniband_cable_received_bits_total", "Bits received, idle ones included.", port_labels_};
  MetricFamily raw_errors_{"infiniband_cable_raw_errors_total", "Errors before error correction.", port_labels_};
  MetricFamily effective_errors_{"infiniband_cable_effective_errors_total", "Errors after error correction.",
                                 port_labels_};
  MetricFamily symbol_errors_{"infiniband_cable_symbol_errors_total", "Errors after retransmission too.", port_labels_};
  MetricFamily info_{"infiniband_cable_module_info", "What is plugged into the port."};
  MetricFamily celsius_{"infiniband_cable_temperature_celsius", "Temperature of the module."};
  MetricFamily rx_{"infiniband_cable_receive_power_dbm", "Light received on a lane."};
  MetricFamily tx_{"infiniband_cable_transmit_power_dbm", "Light sent on a lane."};
  MetricFamily alarm_{"infiniband_cable_module_alarm", "1 if anything that the module measures is outside its limits."};
};

class SensorMetrics {
 public:
  void add(const std::string& labels, const std::string& name, const NodeFacts& node) {
    info_.add(fmt::format("{},{},{},{},{},{}", labels, metric_label("firmware_version", node.firmware),
                          metric_label("psid", node.psid), metric_label("part_number", node.part),
                          metric_label("serial_number", node.serial), metric_label("switch", name)),
              1);
    if (node.uptime_seconds) uptime_.add(labels, *node.uptime_seconds);
    add_if_known(celsius_, labels, node.celsius);
    add_if_known(warning_, labels, node.warning_celsius);
    for (const Fan& fan : node.fans) {
      if (fan.rpm) rpm_.add(with_label(labels, "fan", std::to_string(fan.number)), *fan.rpm);
    }
    if (node.fans_judged) {
      fans_.add(with_label(labels, "status", std::ranges::any_of(node.fans, &Fan::has_failed) ? "ERROR" : "OK"), 1);
    }
    for (const PowerSupply& supply : node.supplies) {
      const std::string own = with_label(labels, "psu", std::to_string(supply.number));
      if (supply.watts) watts_.add(own, *supply.watts);
      supply_.add(with_label(own, "status", supply.status), 1);
      supply_dc_.add(with_label(own, "status", supply.dc_status), 1);
      if (!supply.fan_status.empty()) supply_fan_.add(with_label(own, "status", supply.fan_status), 1);
    }
  }

  void move_to(std::vector<MetricFamily>& all) {
    for (MetricFamily* family :
         {&info_, &uptime_, &celsius_, &warning_, &rpm_, &fans_, &watts_, &supply_, &supply_dc_, &supply_fan_}) {
      all.push_back(std::move(*family));
    }
  }

 private:
  MetricFamily info_{"infiniband_switch_hardware_info", "Firmware, part and serial number."};
  MetricFamily uptime_{"infiniband_switch_uptime_seconds", "Time since the switch started."};
  MetricFamily celsius_{"infiniband_switch_temperature_celsius", "Temperature of the switch's chip."};
  MetricFamily warning_{"infiniband_switch_temperature_warning_celsius", "Temperature at which the switch warns."};
  MetricFamily rpm_{"infiniband_switch_fan_rpm", "Speed of a fan."};
  MetricFamily fans_{"infiniband_switch_fan_status_info", "OK, or ERROR if the switch finds a fan out of range."};
  MetricFamily watts_{"infiniband_switch_power_supply_watts", "Power drawn, from a guessed field."};
  MetricFamily supply_{"infiniband_switch_power_supply_status_info", "OK, or the raw value of a guessed field."};
  MetricFamily supply_dc_{"infiniband_switch_power_supply_dc_power_status_info",
                          "OK, or the raw value of a guessed field."};
  MetricFamily supply_fan_{"infiniband_switch_power_supply_fan_status_info",
                           "OK, or the raw value of a guessed field."};
};

void add_outcome(std::vector<MetricFamily>& all, const std::string& fabric, const Hardware& hardware) {
  const auto family = [&all](std::string_view name, std::string_view help) -> MetricFamily& {
    return all.emplace_back(fmt::format("infiniband_exporter_hardware_{}", name), help);
  };
  const auto unsupported =
      std::ranges::count_if(hardware.nodes, [](const auto& node) { return !node.unsupported.empty(); });
  family("unsupported_nodes", "Nodes that do not give their cables or sensors.")
      .add(fabric, static_cast<uint64_t>(unsupported));
  family("failures", "Failures in the last reading of cables and sensors.").add(fabric, hardware.failures.size());
  family("timestamp_seconds", "When cables and sensors were last read.").add_real(fabric, to_seconds(hardware.time));
}

}  // namespace

std::vector<MetricFamily> hardware_metrics(const Snapshot& snapshot, const NodeNameMap& names) {
  std::vector<MetricFamily> all;
  if (!snapshot.hardware) return all;
  const Graph& graph = snapshot.graph();
  const std::string fabric = metric_label("fabric", snapshot.via);
  std::set<std::pair<Guid, PortNumber>> seen;  // Prometheus cannot take one series twice
  CableMetrics cables;
  for (const PortHardware& read : snapshot.hardware->ports) {
    const Port& port = graph.port(read.port);
    if (!seen.emplace(port.guid, read.port.port).second) continue;
    cables.add(fmt::format(R"({},guid="{}",port="{}",{},{},uplink_port="{}")", fabric, to_string(port.guid),
                           read.port.port, metric_label("node", name_of(graph.node(read.port.node), names)),
                           metric_label("uplink", port.peer ? name_of(graph.node(port.peer->node), names) : ""),
                           port.peer ? std::to_string(port.peer->port) : ""),
               graph.node(read.port.node), facts_of(snapshot, read.port).value_or(PortFacts()));
  }
  if (snapshot.hardware->parts.of_ports()) cables.move_to(all);
  if (snapshot.hardware->parts.sensors) {
    SensorMetrics sensors;
    for (const NodeFacts& facts : all_node_facts(snapshot)) {
      const Node& node = graph.node(facts.node);
      if (!node.is_switch() || !seen.emplace(node.ports[0].guid, 0).second) continue;
      sensors.add(with_label(fabric, "guid", to_string(node.ports[0].guid)), name_of(node, names), facts);
    }
    sensors.move_to(all);
  }
  add_outcome(all, fabric, *snapshot.hardware);
  return all;
}

}  // namespace ibx
