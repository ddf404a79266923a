#include "formats/plan/writer.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/text.h"
#include "formats/csv.h"
#include "formats/plan/cells.h"
#include "model/cables.h"
#include "model/naming/host_name.h"
#include "model/naming/name_index.h"
#include "model/naming/names.h"
#include "model/tiers.h"

namespace ibx {
namespace {

// A rate in a plan is taken as intended. So a link gets none if another between the same models is faster: it may be
// degraded, and check should go on comparing it with similar links.
class PlannedRates {
 public:
  PlannedRates(const Graph& graph, const Cables& cables) : graph_(graph) {
    for (const Cable& cable : cables.all()) {
      double& fastest = fastest_[models_of(cable.planes.front())];
      fastest = std::max(fastest, rate_of(graph, cable).data_bits_per_second());
    }
  }

  [[nodiscard]] std::string cell_for(const Cable& cable) const {
    const LinkRate rate = rate_of(graph_, cable);
    const double fastest = fastest_.at(models_of(cable.planes.front()));
    return rate.known() && rate.data_bits_per_second() >= fastest ? to_string(rate) : "";
  }

 private:
  using Model = std::pair<NodeType, uint16_t>;

  [[nodiscard]] std::pair<Model, Model> models_of(const Link& link) const {
    const Model a{graph_.node(link.a.node).type(), graph_.node(link.a.node).info.get(NodeInfo::device_id)};
    const Model b{graph_.node(link.b.node).type(), graph_.node(link.b.node).info.get(NodeInfo::device_id)};
    return std::minmax(a, b);
  }

  const Graph& graph_;
  std::map<std::pair<Model, Model>, double> fastest_;
};

class PlanWriter {
 public:
  PlanWriter(std::span<const Snapshot> fabrics, const NodeNameMap& names) : names_(names) {
    for (const Snapshot& fabric : fabrics) {
      index_.add(fabric.graph(), names);
      for (const Node& node : fabric.graph().nodes()) guids_.push_back(node.guid());
    }
  }

  void write_cables(Output& out, const Graph& graph) const {
    std::vector<std::string> names, cells;
    std::vector<NodeIndex> order;
    for (const Node& node : graph.nodes()) {
      order.push_back(static_cast<NodeIndex>(names.size()));
      names.emplace_back(trim(name_of(node, names_)));
      const bool has_guid = node.guid() != invented_guid(order.back());
      cells.push_back(has_guid && !is_found_by(node, names.back()) ? to_string(node.guid()) : names.back());
    }
    // Each switch with its ports in order, as an installer works.
    std::ranges::stable_sort(order, [&](NodeIndex a, NodeIndex b) {
      const bool is_switch = graph.node(a).is_switch();
      return is_switch != graph.node(b).is_switch() ? is_switch : naturally_before(names[a], names[b]);
    });
    const Cables cables(graph);
    const PlannedRates rates(graph, cables);
    std::unordered_set<const Cable*> written;
    for (const NodeIndex index : order) {
      for (unsigned number = 1; number <= graph.node(index).port_count(); ++number) {
        const PortRef near{index, static_cast<PortNumber>(number)};
        const auto far = graph.port(near).peer;
        const Cable* cable = cables.at(near);
        if (!far || cable->is_internal || !written.insert(cable).second) continue;
        const bool hides_a_name = cells[index] != names[index] || cells[far->node] != names[far->node];
        write_csv_row(out, std::vector{cells[index], std::to_string(number), cells[far->node],
                                       std::to_string(far->port), rates.cell_for(*cable),
                                       hides_a_name ? fmt::format("{} to {}", names[index], names[far->node]) : ""});
      }
    }
  }

 private:
  // Whether `name` will find exactly this node when the plan is read back, even after other hosts have been renamed.
  [[nodiscard]] bool is_found_by(const Node& node, const std::string& name) const {
    if (stands_for_nothing(name) || guid_in_cell(name) || name.starts_with('#') || name == "\"") return false;
    if (name != tidy_cell(without_controls(name)) || name.find_first_of(",;") == 0) return false;
    if (is_factory_description(name) || (is_host_adapter(node) && !parse_adapter_name(name))) return false;
    // An adapter with two ports can be in two fabrics.
    const std::vector<NodeIndex> found = index_.all(name);
    return !found.empty() && std::ranges::all_of(found, [&](NodeIndex other) { return guids_[other] == node.guid(); });
  }

  const NodeNameMap& names_;
  NameIndex index_;
  std::vector<Guid> guids_;  // by place in the index
};

}  // namespace

void write_cabling_plan(Output& out, std::span<const Snapshot> fabrics, const NodeNameMap& names) {
  const PlanWriter writer(fabrics, names);
  out.write("Switch,Port,Node,Port,Rate,Note\n");
  for (const Snapshot& fabric : fabrics) writer.write_cables(out, fabric.graph());
}

}  // namespace ibx
