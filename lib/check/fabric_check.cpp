#include "check/fabric_check.h"

#include "model/names.h"

namespace ibx::check {

LinkEnd FabricCheck::end_in(const Graph& of, PortRef port) const {
  LinkEnd end = LinkEnd::at(of, port, criteria.names);
  if (!is_unicast(end.lid.value_or(Lid{}))) end.lid.reset();
  return link_ends.marked(std::move(end));
}

LinkEnd FabricCheck::far_end(PortRef port) const {
  if (const auto peer = graph.port(port).peer) return end_at(*peer);
  const auto expected = expected_behind.find(port);
  return expected != expected_behind.end() ? expected->second : LinkEnd();
}

PortRef FabricCheck::leading_end(PortRef port) const {
  const PortRef peer = graph.port(port).peer.value_or(port);
  const auto rank = [this](PortRef end) { return std::tuple(!graph.node(end.node).is_switch(), tiers[end.node], end); };
  return rank(peer) < rank(port) ? peer : port;
}

Finding& FabricCheck::report_link(Kind kind, PortRef port, std::string problem, std::string advice) {
  port = leading_end(port);
  const LinkEnd near = end_at(port);
  const LinkEnd far = far_end(port);
  Finding& finding = report(kind, link_text(near, far), {near, far}, std::move(problem), std::move(advice));
  finding.ports.push_back(port);
  if (const auto peer = graph.port(port).peer) finding.ports.push_back(*peer);
  return finding;
}

Finding& FabricCheck::report(Kind kind, std::string subject, std::vector<LinkEnd> ends, std::string problem,
                             std::string advice) {
  verdict.findings.push_back({kind, std::move(subject), std::move(problem), std::move(advice), std::move(ends)});
  return verdict.findings.back();
}

}  // namespace ibx::check
