#include "formats/stock/topology_diff.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/stock/diff_keys.h"

namespace ibx {
namespace {

constexpr std::string_view old_mark = "< ", new_mark = "> ";

class Differ {
 public:
  Differ(Output& out, const Graph& before, const Graph& after, const NodeNameMap& names, DiffChecks checks,
         RecordStyle style)
      : out_(out),
        before_(before),
        after_(after),
        old_(out, before, names, style),
        new_(out, after, names, style),
        checks_(checks) {}

  void compare(NodeType type) {
    for (const NodeIndex index : in_print_order(before_, type)) {
      if (const auto same = after_.find(before_.node(index).guid())) {
        compare_nodes(index, *same);
      } else {
        old_.record(index, old_mark);
      }
    }
    for (const NodeIndex index : in_print_order(after_, type)) {
      if (!before_.find(after_.node(index).guid())) new_.record(index, new_mark);
    }
  }

 private:
  void write_heading_once(const Node& node, std::string_view mark = {}) {
    if (std::exchange(has_heading_, true)) return;
    old_.identifiers(node);
    old_.heading(node, mark);
  }

  void compare_nodes(NodeIndex was, NodeIndex is) {
    const Node& old_node = before_.node(was);
    const Node& new_node = after_.node(is);
    has_heading_ = false;
    if ((checks_.lids && old_node.is_switch() && old_node.lid(0) != new_node.lid(0)) || renamed(old_node, new_node)) {
      write_heading_once(old_node, old_mark);
      new_.heading(new_node, new_mark);
    }
    if (!checks_.cables && !checks_.lids && !checks_.descriptions) return;
    if (old_node.port_count() != new_node.port_count()) {
      write_heading_once(old_node);
      out_.print("{}numports = {}\n{}numports = {}\n", old_mark, old_node.port_count(), new_mark,
                 new_node.port_count());
      return;
    }
    for (size_t number = 1; number < old_node.ports.size(); ++number) {
      compare_ports({was, static_cast<PortNumber>(number)}, {is, static_cast<PortNumber>(number)});
    }
  }

  void compare_ports(PortRef was, PortRef is) {
    if (!differ(was, is)) return;
    write_heading_once(before_.node(was.node));
    if (before_.port(was).peer) old_.cable(was, old_mark);
    if (after_.port(is).peer) new_.cable(is, new_mark);
  }

  [[nodiscard]] bool differ(PortRef was, PortRef is) const {
    const auto old_peer = before_.port(was).peer;
    const auto new_peer = after_.port(is).peer;
    if (!old_peer || !new_peer) return checks_.cables && (old_peer || new_peer);
    if (readdressed(was, is)) return true;
    return checks_.cables &&
           (before_.port(was).guid != after_.port(is).guid ||
            before_.port(*old_peer).guid != after_.port(*new_peer).guid || readdressed(*old_peer, *new_peer) ||
            renamed(before_.node(old_peer->node), after_.node(new_peer->node)));
  }

  [[nodiscard]] bool readdressed(PortRef was, PortRef is) const {
    const bool was_read = after_.node(is.node).is_addressed(is.port);
    return checks_.lids && was_read && before_.node(was.node).lid(was.port) != after_.node(is.node).lid(is.port);
  }

  [[nodiscard]] bool renamed(const Node& was, const Node& is) const {
    return checks_.descriptions && !is.description_unread && was.description.text() != is.description.text();
  }

  Output& out_;
  const Graph& before_;
  const Graph& after_;
  RecordWriter old_, new_;
  DiffChecks checks_;
  bool has_heading_ = false;  // the heading of the node being compared has been written
};

}  // namespace

Result<DiffChecks> DiffChecks::parse(std::string_view keys) {
  DiffChecks checks;
  const DiffKey known[] = {{"sw", &checks.switches}, {"ca", &checks.adapters}, {"router", &checks.routers},
                           {"port", &checks.cables}, {"lid", &checks.lids},    {"nodedesc", &checks.descriptions}};
  IBX_TRY(apply_diff_keys(keys, known));
  return checks;
}

void write_diff(Output& out, const Graph& before, const Graph& after, const NodeNameMap& names, DiffChecks checks,
                RecordStyle style) {
  Differ differ(out, before, after, names, checks, style);
  if (checks.switches) differ.compare(NodeType::switch_node);
  if (checks.adapters) differ.compare(NodeType::adapter);
  if (checks.routers) differ.compare(NodeType::router);
}

}  // namespace ibx
