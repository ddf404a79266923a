// Switch ports that serve nobody: those that are turned off, and those that are cabled to their own switch.
#include <algorithm>

#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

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

bool was_disabled(const Evidence& evidence, PortRef port) {
  return std::ranges::any_of(evidence.expected.snapshots(), [&](const Snapshot* baseline) {
    const auto then = same_port(evidence.graph, port, baseline->graph());
    return then && baseline->graph().port(*then).is_disabled();
  });
}

}  // namespace

void check_idle_ports(const Evidence& evidence, Findings& findings) {
  // The finding about what is absent there says that the port is disabled.
  const std::set<PortRef> of_absences = evidence.absences.ports();
  for (NodeIndex index = 0; index < evidence.graph.size(); ++index) {
    const Node& node = evidence.graph.node(index);
    if (!node.is_switch() || evidence.cables.first_chip(index) != index) continue;
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const PortRef port{index, static_cast<PortNumber>(number)};
      const auto peer = node.ports[number].peer;
      // A baseline has the cable, or calls it new.
      if (peer && peer->node == index && port < *peer && !evidence.expected.lists(index)) {
        findings.add(at_cable(evidence, Kind::looped_cable, port,
                              "the cable joins the switch to itself, and carries no traffic",
                              "unless it is there for a test, find out where one of its ends belongs"));
      }
      if (!evidence.is_disabled(port) || has_no_socket(node, port.port) || evidence.cables.is_internal(port) ||
          of_absences.contains(port) || evidence.expected.speaks_of(port) || was_disabled(evidence, port)) {
        continue;
      }
      const PortReading* reading = evidence.snapshot.counters ? evidence.snapshot.counters->find_down(port) : nullptr;
      findings.add(
          {.kind = Kind::disabled_port,
           .places = {AtPort{evidence.end_at(port)}},
           .problem = "disabled",
           .advice = "unless that is meant, " + evidence.commands.enable(port),
           .may_hide = reading != nullptr && reading->has_carried_traffic() ? MayHide::a_host : MayHide::nothing,
           .cause = index});
    }
  }
}

}  // namespace ibx::check
