#include "report/path_text.h"

#include <algorithm>

#include "base/text.h"
#include "report/link_end.h"

namespace ibx::routing {
namespace {

class EndDescriber {
 public:
  EndDescriber(const LinkEnds& ends, const Path& path, Lid lid)
      : graph_(ends.graph()), path_(path), lid_(raw(lid)), ends_(ends) {}

  [[nodiscard]] std::string text_of(PortRef port) const { return to_string(ends_.at(port)); }
  [[nodiscard]] std::string node_text(NodeIndex node) const { return text_of({node, 0}); }

  [[nodiscard]] std::string no_entry(const UnicastTable& table) const {
    const Lid lid{lid_}, top = table.top().value_or(lid);
    const PortNumber exit = table.exit_for(lid).value_or(no_route);
    if (exit != no_route) {
      return fmt::format("{} sends LID {} to port {}, which it does not have", text_of(path_.at), lid_, exit);
    }
    return fmt::format("{} has no entry for LID {}{}", text_of(path_.at), lid_,
                       lid > top ? fmt::format(", since its table ends at LID {}", raw(top)) : "");
  }

  [[nodiscard]] std::string dead_port() const {
    const auto& info = graph_.port(path_.at).info;
    const PhysicalState state = info ? info->get(PortInfo::physical_state) : PhysicalState::no_change;
    const std::string why = state == PhysicalState::no_change ? "" : fmt::format(" ({})", to_string(state));
    if (!graph_.node(path_.at.node).is_switch()) return fmt::format("{} has no link{}", text_of(path_.at), why);
    return fmt::format("{} sends LID {} to port {}, which is down{}", node_text(path_.at.node), lid_, path_.at.port,
                       why);
  }

  [[nodiscard]] std::string loop() const {
    const auto first = std::ranges::find(path_.hops, path_.at.node, [](const Hop& hop) { return hop.from.node; });
    std::vector<std::string> exits;
    for (auto hop = first; hop != path_.hops.end(); ++hop) exits.push_back(text_of(hop->from));
    return fmt::format("LID {} goes round in a loop: {} -> {}", lid_, join(exits, " -> "), text_of(path_.at));
  }

  [[nodiscard]] std::string wrong_host() const {
    if (graph_.node(path_.at.node).is_switch()) {
      return fmt::format("{} sends LID {} to port 0, which is the switch itself", text_of(path_.at), lid_);
    }
    return fmt::format("{} hands LID {} to the wrong host, {} (LID {})",
                       text_of(path_.hops.empty() ? path_.at : path_.hops.back().from), lid_, text_of(path_.at),
                       raw(graph_.node(path_.at.node).lid(path_.at.port)));
  }

  [[nodiscard]] std::string unknown_link() const {
    const Port& port = graph_.port(path_.at);
    if (port.link_up() && !port.peer) return fmt::format("the node behind {} is unknown", text_of(path_.at));
    return fmt::format("the PortInfo of {} was not read", text_of(path_.at));
  }

 private:
  const Graph& graph_;
  const Path& path_;
  uint16_t lid_;
  const LinkEnds& ends_;
};

}  // namespace

std::string describe_end(const LinkEnds& ends, const Tables& tables, const Path& path, Lid lid) {
  const EndDescriber words(ends, path, lid);
  switch (path.end) {
    case PathEnd::delivered:
      return fmt::format("LID {} arrives at {}", raw(lid), words.text_of(path.at));
    case PathEnd::no_entry:
      return words.no_entry(tables.find(path.at.node)->unicast);
    case PathEnd::dead_port:
      return words.dead_port();
    case PathEnd::inactive_link:
      return fmt::format("the link at {} is not Active, so it carries no data", words.text_of(path.at));
    case PathEnd::loop:
      return words.loop();
    case PathEnd::wrong_host:
      return words.wrong_host();
    case PathEnd::no_lid:
      return fmt::format("{} has no LID", words.text_of(path.at));
    case PathEnd::no_partition:
      return fmt::format("{} has no partition in common with the sender", words.text_of(path.at));
    case PathEnd::unread_table:
      return fmt::format("the forwarding table of {} was not read", words.text_of(path.at));
    case PathEnd::private_table:
      return fmt::format("{} may use private forwarding tables, which cannot be read", words.text_of(path.at));
    case PathEnd::unknown_link:
      return words.unknown_link();
  }
  return {};
}

}  // namespace ibx::routing
