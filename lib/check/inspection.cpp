#include "check/inspection.h"

#include "formats/record_writer.h"

namespace ibx::check {

End Inspection::end_in(const Graph& of, PortRef port) const {
  const Node& node = of.node(port.node);
  const Lid lid = node.lid(port.port);
  return {known_name_of(node, criteria.names), node.guid(), port.port,
          is_unicast(lid) ? std::optional(lid) : std::nullopt};
}

End Inspection::far_end(PortRef port) const {
  if (const auto peer = graph.port(port).peer) return end_at(*peer);
  const auto expected = expected_behind.find(port);
  return expected != expected_behind.end() ? expected->second : End();
}

PortRef Inspection::leading_end(PortRef port) const {
  const PortRef peer = graph.port(port).peer.value_or(port);
  const auto rank = [this](PortRef end) { return std::tuple(!graph.node(end.node).is_switch(), tiers[end.node], end); };
  return rank(peer) < rank(port) ? peer : port;
}

Finding& Inspection::report_link(Kind kind, PortRef port, std::string problem, std::string advice) {
  port = leading_end(port);
  const End near = end_at(port);
  const End far = far_end(port);
  Finding& finding = report(kind, link_text(near, far), {near, far}, std::move(problem), std::move(advice));
  finding.ports.push_back(port);
  if (const auto peer = graph.port(port).peer) finding.ports.push_back(*peer);
  return finding;
}

Finding& Inspection::report(Kind kind, std::string subject, std::vector<End> ends, std::string problem,
                            std::string advice) {
  verdict.findings.push_back({kind, std::move(subject), std::move(problem), std::move(advice), std::move(ends)});
  return verdict.findings.back();
}

std::string Inspection::command(std::string_view applet, std::string_view arguments) const {
  return fmt::format("'ibx {}{}{} {}'", applet, via.empty() ? "" : " --via ", via, arguments);
}

std::string Inspection::port_command(PortRef port, std::string_view action) const {
  return command("portstate", fmt::format("-D {} {} {}", to_string(graph.node(port.node).route), port.port, action));
}

}  // namespace ibx::check
