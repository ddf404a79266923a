// Switch ports that serve nobody: those that are turned off, and those that are cabled to their own switch.
#include <algorithm>
#include <set>

#include "base/text.h"
#include "check/fabric_check.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

bool is_turned_off(const Port& port) {
  return port.info && port.info->get(PortInfo::physical_state) == PhysicalState::disabled;
}

// A switch may list ports that take no cable: a last one for its aggregation node, and the second half of each socket
// that is not split.
bool has_no_socket(const Node& node, PortNumber number) {
  constexpr std::array<PortNumber, 5> with_aggregation_port{37, 41, 65, 81, 129};
  if (number == node.port_count() && std::ranges::count(with_aggregation_port, number) != 0) return true;
  constexpr uint8_t whole_socket = 4;
  const auto first_half = static_cast<PortNumber>(number - 1);
  return is_in_split_mode(node) && number % 2 == 0 &&
         (!node.is_linked(first_half) || node.rate(first_half).lanes == whole_socket);
}

bool was_turned_off(const FabricCheck& check, PortRef port) {
  if (check.baseline_snapshot == nullptr) return false;
  const Graph& then = check.baseline_snapshot->graph();
  const auto node = then.find(check.graph.node(port.node).guid());
  return node && port.port <= then.node(*node).port_count() && is_turned_off(then.port({*node, port.port}));
}

void report_disabled(FabricCheck& check, const std::vector<PortRef>& ports) {
  std::vector<LinkEnd> ends;
  std::vector<std::string> numbers;
  for (const PortRef port : ports) {
    ends.push_back(check.end_at(port));
    numbers.push_back(std::to_string(port.port));
  }
  const bool is_one = ports.size() == 1;
  std::string subject = to_string(is_one ? ends.front() : ends.front().node());
  const std::string enable = check.commands.enable(ports.front());
  check
      .report(Kind::disabled_port, std::move(subject), std::move(ends),
              is_one ? "it is disabled" : fmt::format("ports {} are disabled", some_of(std::move(numbers))),
              is_one ? "unless it was taken out of service, " + enable
                     : fmt::format("unless they were taken out of service, {} and so on", enable))
      .ports = ports;
}

}  // namespace

void check_idle_ports(FabricCheck& check) {
  std::set<PortRef> pointed_out;
  for (const Finding& finding : check.verdict.findings) {
    if (finding.kind != Kind::missing_link && finding.kind != Kind::missing_node) continue;
    pointed_out.insert(finding.ports.begin(), finding.ports.end());
  }
  for (NodeIndex index = 0; index < check.graph.size(); ++index) {
    const Node& node = check.graph.node(index);
    if (!node.is_switch()) continue;
    std::vector<PortRef> disabled;
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const PortRef port{index, static_cast<PortNumber>(number)};
      const auto peer = node.ports[number].peer;
      // A baseline has the cable, or calls it new.
      if (peer && peer->node == index && port < *peer && !check.criteria.baseline) {
        check.report_link(Kind::looped_cable, port, "the cable joins the switch to itself, and carries no traffic",
                          "unless it is there for a test, find out where one of its ends belongs");
      }
      if (is_turned_off(node.ports[number]) && !has_no_socket(node, port.port) && !pointed_out.contains(port) &&
          !was_turned_off(check, port)) {
        disabled.push_back(port);
      }
    }
    if (!disabled.empty()) report_disabled(check, disabled);
  }
}

}  // namespace ibx::check
