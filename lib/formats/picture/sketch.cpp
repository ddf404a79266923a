#include "formats/picture/sketch.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "base/text.h"
#include "formats/stock/record_writer.h"
#include "model/cables.h"
#include "model/chassis.h"
#include "model/naming/repeated_names.h"
#include "model/tiers.h"

namespace ibx {
namespace {

class Sketcher {
 public:
  Sketcher(const Graph& graph, const NodeNameMap& names, std::optional<std::span<const NodeIndex>> only)
      : graph_(graph),
        names_(names),
        tiers_(find_tiers(graph)),
        box_of_(graph.size()),
        is_chosen_(graph.size(), !only),
        is_shown_(is_chosen_) {
    for (const NodeIndex index : only.value_or(std::span<const NodeIndex>())) {
      for (const NodeIndex chip : cables_.chips_of(index)) {
        is_chosen_[chip] = is_shown_[chip] = true;
        for (const Port& port : graph.node(chip).ports) {
          if (port.peer) is_shown_[port.peer->node] = true;
        }
      }
    }
    for (NodeIndex index = 0; index < graph.size(); ++index) {
      if (cables_.first_chip(index) == index) repeated_.add(title_of(index), graph.node(index).guid());
    }
  }

  Sketch draw() {
    if (count_nodes(std::mem_fn(&Node::is_switch)) > Sketch::most_chips_shown) fold_directors();
    const bool fold = count_nodes(is_host_adapter) > Sketch::most_hosts_shown;
    for (NodeIndex index = 0; index < graph_.size(); ++index) {
      const Node& node = graph_.node(index);
      if (!is_shown_[index] || box_of_[index] || cables_.is_inside_a_switch(index) || (fold && is_host_adapter(node)))
        continue;
      const std::string name = title_of(index);
      const bool needs_guid = name.empty() || repeated_.contains(name);
      const size_t box = add_box(kind_of(node), tiers_[index], name, needs_guid ? to_string(node.guid()) : "");
      for (const NodeIndex chip : cables_.chips_of(index)) box_of_[chip] = box;
    }
    for (const Cable& cable : cables_.all()) {
      if (!cable.is_internal && (is_chosen_[cable.a().node] || is_chosen_[cable.b().node])) add_cable(cable);
    }
    add_silent_ports();
    for (const auto& [above, folded] : folded_) {
      boxes_[folded.box].title = count_of(folded.adapters, "adapter");
    }
    return sorted();
  }

 private:
  struct Folded {
    size_t box = 0, adapters = 0;
    std::optional<NodeIndex> last;
  };

  static Sketch::Kind kind_of(const Node& node) {
    if (node.is_switch()) return Sketch::Kind::switch_node;
    return node.type() == NodeType::router ? Sketch::Kind::router : Sketch::Kind::host;
  }

  // The chips of one switch, one for each plane, share a box, and so their names lose the chip's number.
  [[nodiscard]] std::string title_of(NodeIndex index) const {
    const std::string name = short_name_of(graph_.node(index), names_);
    return cables_.chips_of(index).size() > 1 ? name.substr(0, name.rfind("/U")) : name;
  }

  template <typename Test>
  [[nodiscard]] size_t count_nodes(Test test) const {
    size_t count = 0;
    for (NodeIndex index = 0; index < graph_.size(); ++index)
      count += is_shown_[index] && test(graph_.node(index)) ? 1 : 0;
    return count;
  }

  size_t add_box(Sketch::Kind kind, unsigned tier, std::string title, std::string detail = {}) {
    boxes_.push_back({kind, tier, std::move(title), std::move(detail)});
    return boxes_.size() - 1;
  }

  void fold_directors() {
    for (Chassis& chassis : find_chassis(graph_)) {
      std::erase_if(chassis.members,
                    [&](NodeIndex index) { return !is_shown_[index] || !graph_.node(index).is_switch(); });
      if (chassis.members.size() < 2 || cables_.chips_of(chassis.members.front()).size() > 1) continue;
      const NodeIndex lowest = std::ranges::min(chassis.members, {}, [&](NodeIndex index) { return tiers_[index]; });
      const std::string name = short_name_of(graph_.node(lowest), names_);
      const size_t box = add_box(Sketch::Kind::director, tiers_[lowest], name.substr(0, name.find('/')),
                                 count_of(chassis.members.size(), "chip"));
      if (repeated_.contains(name)) boxes_[box].detail += ", " + to_string(chassis.guid);
      for (const NodeIndex index : chassis.members) box_of_[index] = box;
    }
  }

  void count_cable(size_t a, size_t b, LinkRate rate) {
    if (std::pair(boxes_[a].tier, b) < std::pair(boxes_[b].tier, a)) std::swap(a, b);
    ++cable_counts_[{a, b, rate.speed, rate.lanes}];
  }

  size_t fold_host(NodeIndex adapter, size_t above) {
    const auto [place, is_new] = folded_.try_emplace(above);
    Folded& folded = place->second;
    if (is_new) folded.box = add_box(Sketch::Kind::hosts, 0, {});
    folded.adapters += std::exchange(folded.last, adapter) != adapter ? 1 : 0;
    return folded.box;
  }

  void add_cable(const Cable& cable) {
    Link link = cable.planes.front();
    if (!box_of_[link.a.node]) std::swap(link.a, link.b);
    const auto a = box_of_[link.a.node];
    const auto b = box_of_[link.b.node];
    if (!a) return;
    if (a == b && boxes_[*a].kind == Sketch::Kind::director) return;
    count_cable(*a, b ? *b : fold_host(link.b.node, *a), rate_of(graph_, cable));
  }

  void add_silent_ports() {
    for (NodeIndex index = 0; index < graph_.size(); ++index) {
      const Node& node = graph_.node(index);
      const auto box = is_chosen_[index] ? box_of_[index] : std::nullopt;
      std::vector<std::string> numbers;
      for (size_t number = 1; box && number < node.ports.size(); ++number) {
        if (node.ports[number].link_up() && !node.ports[number].peer) numbers.push_back(std::to_string(number));
      }
      if (!box || numbers.empty()) continue;
      const auto where = numbers.size() > 3 ? count_of(numbers.size(), "port") : "port " + join(numbers, ", ");
      count_cable(*box, add_box(Sketch::Kind::silent, std::max(boxes_[*box].tier, 1U) - 1, "not reached", where), {});
    }
  }

  Sketch sorted() {
    std::vector<size_t> order(boxes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) {
      return boxes_[a].tier != boxes_[b].tier ? boxes_[a].tier < boxes_[b].tier
                                              : naturally_before(boxes_[a].title, boxes_[b].title);
    });
    Sketch sketch;
    std::vector<size_t> place_of(order.size());
    for (const size_t box : order) {
      place_of[box] = sketch.boxes.size();
      sketch.boxes.push_back(std::move(boxes_[box]));
    }
    for (const auto& [key, count] : cable_counts_) {
      const auto& [upper, lower, speed, lanes] = key;
      sketch.bundles.push_back({place_of[upper], place_of[lower], {lanes, speed}, count});
    }
    std::ranges::stable_sort(sketch.bundles, {},
                             [](const auto& bundle) { return std::pair(bundle.upper, bundle.lower); });
    return sketch;
  }

  const Graph& graph_;
  const NodeNameMap& names_;
  Cables cables_{graph_};
  std::vector<unsigned> tiers_;
  std::vector<std::optional<size_t>> box_of_;  // by node; none if it is folded or left out
  std::vector<bool> is_chosen_, is_shown_;     // by node
  RepeatedNames repeated_;
  std::vector<Sketch::Box> boxes_;
  std::map<size_t, Folded> folded_;  // by the box that the hosts are cabled to
  std::map<std::tuple<size_t, size_t, Speed, uint8_t>, size_t> cable_counts_;
};

}  // namespace

Sketch sketch_of(const Graph& graph, const NodeNameMap& names, std::optional<std::span<const NodeIndex>> only) {
  return Sketcher(graph, names, only).draw();
}

}  // namespace ibx
