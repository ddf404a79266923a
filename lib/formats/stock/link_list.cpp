#include "formats/stock/link_list.h"

#include "base/text.h"
#include "formats/stock/diff_keys.h"
#include "formats/stock/link_text.h"

namespace ibx {
namespace {

bool is_down(const Port& port) { return port.info && port.info->get(PortInfo::state) == PortState::down; }

bool ports_differ(const Graph& before, PortRef was, const Graph& after, PortRef is, LinkDiffChecks checks) {
  const Port& old = before.port(was);
  const Port& now = after.port(is);
  if (!old.info || !now.info) return checks.peers && old.info.has_value() != now.info.has_value();
  if (checks.states && old.info->get(PortInfo::state) != now.info->get(PortInfo::state)) return true;
  if (!checks.peers) return false;
  if (!old.peer || !now.peer) return old.peer.has_value() != now.peer.has_value();
  const Node& old_far = before.node(old.peer->node);
  const Node& new_far = after.node(now.peer->node);
  return before.port(*old.peer).guid != after.port(*now.peer).guid ||
         (checks.lids && old_far.lid(old.peer->port) != new_far.lid(now.peer->port)) ||
         (checks.descriptions && old_far.description != new_far.description);
}

}  // namespace

bool LinkChoice::takes(const Node& each) const {
  return type.value_or(each.type()) == each.type() && nodes.takes(each);
}

bool LinkChoice::was_down_before(const Node& each, PortNumber port) const {
  if (known_down == nullptr || !is_down(each.ports[port])) return false;
  const auto earlier = known_down->find(each.guid(), port);
  return earlier && is_down(known_down->port(*earlier));
}

std::vector<PortNumber> LinkChoice::ports_of(const Node& each) const {
  std::vector<PortNumber> ports;
  for (size_t number = 1; number < each.ports.size(); ++number) {
    const Port& port = each.ports[number];
    if (port.info && (!down_only || is_down(port))) ports.push_back(static_cast<PortNumber>(number));
  }
  return ports;
}

Result<LinkDiffChecks> LinkDiffChecks::parse(std::string_view keys) {
  LinkDiffChecks checks;
  const DiffKey known[] = {
      {"port", &checks.peers}, {"state", &checks.states}, {"lid", &checks.lids}, {"nodedesc", &checks.descriptions}};
  IBX_TRY(apply_diff_keys(keys, known));
  return checks;
}

void LinkListWriter::heading(const Node& node, std::string_view mark) const {
  if (style_.one_line) return;
  if (node.is_switch())
    return out_.print("{}Switch: {} {}:\n", mark, to_string(node.ports[0].guid), name_of(node, names_));
  out_.print("{}{}: {}:\n", mark, node.type() == NodeType::router ? "Router" : "CA", name_of(node, names_));
}

void LinkListWriter::line(const Graph& graph, PortRef port, std::string_view mark) const {
  const Node& node = graph.node(port.node);
  const Port& own = graph.port(port);
  if (!own.info || choice_.was_down_before(node, port.port)) return;
  if (style_.one_line) {
    out_.print(R"({}{} "{:>30}" )", mark, to_string(own.guid), name_of(node, names_));
  } else {
    out_.print("{}      {}", mark, node.is_switch() ? "" : to_string(own.guid) + " ");
  }
  out_.print("{:6} {} =={}", raw(node.lid(port.port)), link_text_parts::numbers(node, port.port),
             link_text_parts::state(node, port.port));
  if (style_.with_settings && !is_down(own)) {
    out_.print(" (HOQ:{} VL_Stall:{})", own.info->get(PortInfo::head_of_queue_life),
               own.info->get(PortInfo::vl_stall_count));
  }
  out_.print("==>  {}\n", own.peer || is_down(own) ? link_text_parts::far_end(graph, port, names_, style_.one_line)
                                                   : R"(    "Port not available")");
}

void LinkListWriter::whole_node(const Graph& graph, NodeIndex index, std::string_view mark) const {
  const std::vector<PortNumber> ports = choice_.ports_of(graph.node(index));
  if (!ports.empty()) heading(graph.node(index), mark);
  for (const PortNumber port : ports) line(graph, {index, port}, mark);
}

void LinkListWriter::write(const Graph& graph) const {
  for (const NodeIndex index : choice_.nodes.in(graph)) {
    if (choice_.takes(graph.node(index))) whole_node(graph, index, {});
  }
}

void LinkListWriter::compare(const Graph& before, NodeIndex was, const Graph& after, NodeIndex is,
                             LinkDiffChecks checks) const {
  const Node& old = before.node(was);
  const Node& now = after.node(is);
  bool has_heading = (checks.lids && old.is_switch() && old.lid(0) != now.lid(0)) ||
                     (checks.descriptions && old.description != now.description);
  if (has_heading) {
    heading(old, "< ");
    heading(now, "> ");
  }
  const auto ensure_heading = [&] {
    if (!std::exchange(has_heading, true)) heading(old, {});
  };
  if (old.port_count() != now.port_count()) {
    ensure_heading();
    return out_.print("< numports = {}\n> numports = {}\n", old.port_count(), now.port_count());
  }
  for (size_t each = 1; each < old.ports.size(); ++each) {
    const auto number = static_cast<PortNumber>(each);
    if (!ports_differ(before, {was, number}, after, {is, number}, checks)) continue;
    ensure_heading();
    line(before, {was, number}, "< ");
    line(after, {is, number}, "> ");
  }
}

void LinkListWriter::write_diff(const Graph& before, const Graph& after, LinkDiffChecks checks) const {
  for (NodeIndex was = before.size(); was-- > 0;) {
    if (!choice_.takes(before.node(was))) continue;
    const auto is = after.find(before.node(was).guid());
    if (is) {
      compare(before, was, after, *is, checks);
    } else {
      whole_node(before, was, "< ");
    }
  }
  for (const NodeIndex is : choice_.nodes.in(after)) {
    if (choice_.takes(after.node(is)) && !before.find(after.node(is).guid())) whole_node(after, is, "> ");
  }
}

}  // namespace ibx
