#include "applets/perfquery/port_selection.h"

#include "base/text.h"

namespace ibx::applets::perfquery {

Result<std::vector<PortNumber>> parse_port_list(std::string_view text) {
  std::vector<PortNumber> ports;
  for (const std::string_view item : split(text, ',')) {
    if (trim(item).empty()) continue;
    const std::vector<std::string_view> ends = split(item, '-');
    const auto first = parse_number<PortNumber>(trim(ends.front()));
    const auto last = parse_number<PortNumber>(trim(ends.back()));
    if (!first || !last || ends.size() > 2) {
      return usage_error("'{}' is not a port from 0 to 255, or a range such as 1-10", item);
    }
    if (ends.size() == 2 && *first >= *last) return fail("the port range {} must end above where it begins", item);
    for (unsigned port = *first; port <= *last; ++port) ports.push_back(static_cast<PortNumber>(port));
    if (ports.size() > size_t{all_ports} + 1) return usage_error("the port list names more ports than a node can have");
  }
  if (ports.empty()) return usage_error("the port list is empty");
  return ports;
}

Result<> check_selection(const PmaClient& client, const PortSelection& selection) {
  if (selection.ports.front() != all_ports || selection.summed ||
      client.capabilities().has(PmaCapabilities::all_port_select)) {
    return {};
  }
  return fail("LID {} cannot sum its ports (it lacks AllPortSelect): use -a in place of port 255",
              raw(client.agent().lid));
}

Result<PortPlan> plan_selection(PmaClient& client, const PortSelection& selection) {
  const bool whole_node = selection.ports.front() == all_ports;
  const bool agent_sums = client.capabilities().has(PmaCapabilities::all_port_select);
  if ((whole_node && !agent_sums) || (selection.each && (whole_node || selection.summed))) {
    std::vector<PortNumber> ports = IBX_TRY(client.ports_of_node());
    return PortPlan{std::move(ports), !selection.each};
  }
  return PortPlan{selection.ports, selection.summed && selection.ports.size() > 1};
}

}  // namespace ibx::applets::perfquery
