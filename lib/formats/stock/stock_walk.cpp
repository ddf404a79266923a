#include "formats/stock/stock_walk.h"

#include <algorithm>
#include <bitset>
#include <deque>

#include "base/text.h"
#include "formats/stock/record_writer.h"

namespace ibx {
namespace {

class StockWalk {
 public:
  StockWalk(const Graph& graph, bool ask_for_fdr10, const std::function<void(const StockArrival&)>& visit)
      : graph_(graph), ask_for_fdr10_(ask_for_fdr10), visit_(visit), heard_(graph.size()) {}

  size_t run() {
    if (graph_.size() != 0) arrive(std::nullopt, graph_.origin(), Route());
    for (; !queue_.empty(); queue_.pop_front()) answer(queue_.front());
    return longest_route_;
  }

 private:
  enum class SmpKind : uint8_t { description, port_info, fdr10, neighbour };

  struct Smp {
    SmpKind kind;
    PortRef about;
  };

  struct Heard {
    bool reached = false, description = false;
    PortNumber entry = 0;
    Route route;
    std::bitset<256> port_info;
  };

  void arrive(std::optional<PortRef> from, PortRef at, const Route& route) {
    Heard& heard = heard_[at.node];
    const bool first = !heard.reached;
    visit_({{from, at, route, first}, heard.description, heard.port_info[at.port]});
    if (first) {
      heard = {true, false, at.port, route};
      queue_.push_back({SmpKind::description, at});
    }
    if (!graph_.node(at.node).is_switch()) {
      queue_.push_back({SmpKind::port_info, at});
    } else if (first) {
      queue_.push_back({SmpKind::port_info, {at.node, 0}});
    }
  }

  void answer(Smp smp) {
    switch (smp.kind) {
      case SmpKind::description:
        heard_[smp.about.node].description = true;
        return;
      case SmpKind::port_info:
        return hear_port(smp.about);
      case SmpKind::fdr10:
        return look_through(smp.about);
      case SmpKind::neighbour:
        return cross(smp.about);
    }
  }

  void hear_port(PortRef port) {
    const Node& node = graph_.node(port.node);
    heard_[port.node].port_info.set(port.port);
    if (port.port == 0) {
      for (size_t number = 1; number < node.ports.size(); ++number) {
        queue_.push_back({SmpKind::port_info, {port.node, static_cast<PortNumber>(number)}});
      }
      return;
    }
    const Speed speed = node.rate(port.port).speed;
    if (ask_for_fdr10_ && (speed == Speed::qdr || speed == Speed::fdr10) && may_support_fdr10(node.info)) {
      queue_.push_back({SmpKind::fdr10, port});
    } else {
      look_through(port);
    }
  }

  // A switch is left by every port but the one it was entered by; an adapter only if it is the local port.
  void look_through(PortRef port) {
    const bool leads_on =
        graph_.node(port.node).is_switch() ? port.port != heard_[port.node].entry : port == graph_.origin();
    if (leads_on && (graph_.port(port).link_up() || graph_.port(port).peer))
      queue_.push_back({SmpKind::neighbour, port});
  }

  void cross(PortRef exit) {
    const auto route = heard_[exit.node].route.then(exit.port);
    if (!route) return;
    longest_route_ = std::max(longest_route_, route->hops());
    if (const auto peer = graph_.port(exit).peer) arrive(exit, *peer, *route);
  }

  const Graph& graph_;
  bool ask_for_fdr10_;
  const std::function<void(const StockArrival&)>& visit_;
  std::vector<Heard> heard_;
  std::deque<Smp> queue_;
  size_t longest_route_ = 0;
};

}  // namespace

size_t replay_stock_walk(const Graph& graph, bool ask_for_fdr10,
                         const std::function<void(const StockArrival&)>& visit) {
  return StockWalk(graph, ask_for_fdr10, visit).run();
}

void write_stock_walk(Output& out, const Graph& graph, bool ask_for_fdr10) {
  replay_stock_walk(graph, ask_for_fdr10, [&](const StockArrival& step) {
    const Node& node = graph.node(step.at.node);
    const unsigned lid = step.knows_lid ? raw(node.lid(step.at.port)) : 0;
    const unsigned lmc = step.knows_lid ? node.lmc(step.at.port) : 0;
    out.print("DR path slid 0; dlid 0; {} -> {} {} {{{:016x}}} portnum {} lid {}-{} \"{}\"\n", to_string(step.route),
              step.first ? "new" : "known", words_for(node.type()).in_full, raw(node.guid()),
              node.is_switch() ? 0 : step.at.port, lid, lid + (1U << lmc) - 1,
              step.knows_description ? printable_ascii(node.description.text()) : "");
  });
}

}  // namespace ibx
