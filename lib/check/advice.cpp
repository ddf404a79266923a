#include "check/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "base/text.h"

namespace ibx::check {
namespace {

bool is_plain_in_shell(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
}

// A breadth-first tree of the end ports that one can reach, in which each branch knows whether it has another way up.
struct Branch {
  PortRef way_up;  // the port at its own end of the cable to its parent
  size_t parent = 0, depth = 0, size = 1;
  bool has_other_way = false;
};

std::vector<Branch> tree_from(const Graph& graph, PortRef root) {
  std::vector<Branch> tree{{root}};
  std::map<PortRef, size_t> places{{graph.end_port(root), 0}};
  for (size_t at = 0; at < tree.size(); ++at) {
    const PortRef way_up = tree[at].way_up;
    for (unsigned number = 1; number <= graph.node(way_up.node).port_count(); ++number) {
      const PortRef from{way_up.node, static_cast<PortNumber>(number)};
      const std::optional<PortRef> to = graph.port(from).peer;
      if (!to || (at != 0 && from == way_up) || graph.end_port(from) != graph.end_port(way_up)) continue;
      const auto [place, is_new] = places.try_emplace(graph.end_port(*to), tree.size());
      if (is_new) {
        tree.push_back({*to, at, tree[at].depth + 1});
        continue;
      }
      for (size_t a = at, b = place->second; a != b; a = tree[a].parent) {
        if (tree[a].depth < tree[b].depth) std::swap(a, b);
        tree[a].has_other_way = true;
      }
    }
  }
  for (size_t at = tree.size() - 1; at != 0; --at) tree[tree[at].parent].size += tree[at].size;
  return tree;
}

// Both ends of each link that alone joins a subnet manager to at least half of the fabric.
std::set<PortRef> lifelines_of(const Graph& graph, const Managers& managers) {
  std::set<PortRef> ends;
  for (const Manager& manager : managers.all) {
    if (!manager.port) continue;
    const std::vector<Branch> tree = tree_from(graph, *manager.port);
    for (const Branch& branch : std::span(tree).subspan(1)) {
      if (branch.has_other_way || 2 * branch.size < tree.front().size) continue;
      ends.insert({branch.way_up, graph.port(branch.way_up).peer.value_or(branch.way_up)});
    }
  }
  return ends;
}

}  // namespace

std::string shell_word(std::string_view word) {
  if (word.empty()) return R"("")";
  std::string quoted;
  for (const char letter : word) {
    const auto byte = static_cast<unsigned char>(letter);
    // To Nagios a bar begins the performance data, even after a backslash.
    if (byte < ' ' || byte == 0x7f || byte == '|') {
      quoted += fmt::format("$'\\{:03o}'", byte);
      continue;
    }
    if (byte < 0x80 && !is_plain_in_shell(letter)) quoted += '\\';
    quoted += letter;
  }
  return quoted;
}

std::string Commands::ibx(std::string_view applet, const std::vector<std::string>& arguments) const {
  std::string command = fmt::format("'ibx {}", applet);
  if (!via_.empty()) command += " --via " + shell_word(via_);
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  return command + '\'';
}

// By directed route where there is one, since LIDs may not work.
std::vector<std::string> Commands::address_and_port(PortRef port) const {
  const Node& node = graph_.node(port.node);
  const std::string number = std::to_string(port.port);
  if (snapshot_.topology.has_routes()) return {"-D", to_string(graph_.route_to(port).value_or(node.route)), number};
  // An address is a port's GUID, which on an adapter is not the node's.
  if (const Guid guid = graph_.port(port).guid; guid != Guid{}) return {to_string(guid), number};
  if (is_unicast(node.lid(port.port))) return {std::to_string(raw(node.lid(port.port))), number};
  return {"--", std::string(node.description.text()), number};
}

size_t Commands::hops_to(NodeIndex index) const {
  if (snapshot_.topology.has_routes()) return graph_.node(index).route.hops();
  if (hops_.empty()) {
    hops_.resize(graph_.size());
    constexpr bool asks_for_fdr10 = false;
    walk_breadth_first(
        graph_,
        [this](const Arrival& arrival) {
          if (arrival.first) hops_[arrival.at.node] = arrival.route.hops();
        },
        asks_for_fdr10);
  }
  return hops_[index];
}

// The route to the farther end may cross the link, and portstate does not cut its own route.
PortRef Commands::nearer_end(PortRef port) const {
  const PortRef peer = graph_.port(port).peer.value_or(port);
  const auto distance = [this](PortRef end) -> size_t {
    if (graph_.knows_origin() && end == graph_.origin()) return 0;
    return graph_.node(end.node).is_switch() ? hops_to(end.node) + 1 : SIZE_MAX;
  };
  return distance(peer) < distance(port) ? peer : port;
}

// Why portstate wants --force to take this link down; empty if it does not.
std::string_view Commands::cost_of_cutting(PortRef port) const {
  if (graph_.knows_origin() && port == graph_.origin()) return "this host";
  if (!snapshot_.managers) return {};
  if (!lifelines_) lifelines_ = lifelines_of(graph_, *snapshot_.managers);
  return lifelines_->contains(port) ? "a subnet manager" : "";
}

std::string Commands::retrain(PortRef port) const {
  const PortRef end = nearer_end(port);
  std::vector<std::string> arguments = address_and_port(end);
  arguments.emplace_back("reset");
  const std::string_view cut_off = cost_of_cutting(end);
  if (cut_off.empty()) return ibx("portstate", arguments);
  arguments.insert(arguments.begin(), "--force");
  return fmt::format("{} (which cuts {} off until the link is back)", ibx("portstate", arguments), cut_off);
}

std::string Commands::enable(PortRef port) const {
  std::vector<std::string> arguments = address_and_port(port);
  arguments.emplace_back("enable");
  return ibx("portstate", arguments);
}

std::string Commands::show_settings(PortRef port) const {
  std::vector<std::string> arguments = address_and_port(port);
  arguments.insert(arguments.begin(), "portinfo");
  return ibx("smpquery", arguments);
}

std::string Commands::clear(const PortReading& reading, CounterSet counters) const {
  const std::string lid = std::to_string(raw(graph_.node(reading.port.node).lid(reading.port.port)));
  const std::array<std::pair<std::string_view, CounterSet>, 4> attributes{{{"", standard_counters - reading.wide},
                                                                           {"-x", reading.wide},
                                                                           {"-E", error_detail_counters},
                                                                           {"-D", discard_detail_counters}}};
  std::vector<std::string> commands;
  for (const auto& [flag, held] : attributes) {
    if ((held & counters).empty()) continue;
    std::vector<std::string> arguments{"-R", lid, std::to_string(reading.port.port)};
    if (!flag.empty()) arguments.emplace(arguments.begin(), flag);
    commands.push_back(ibx("perfquery", arguments));
  }
  return join(commands, " and ");
}

}  // namespace ibx::check
