#include "formats/plan/fit.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <unordered_set>

#include "base/sorted.h"
#include "base/text.h"
#include "formats/plan/builder.h"
#include "model/chassis.h"
#include "model/graph.h"
#include "model/naming/host_name.h"
#include "model/naming/name_index.h"
#include "model/naming/port_label.h"
#include "model/tiers.h"

namespace ibx {
namespace {

using AdapterNames = std::vector<std::string>;  // of one host, in their natural order
using AdapterNumbers = std::set<PortNumber>;

// NVIDIA's tools take 1 for mlx5_0, and the driver's own description for it is HCA-1.
std::string usual_adapter_name(PortNumber number, std::string_view sibling) {
  if (sibling.starts_with("HCA-")) return fmt::format("HCA-{}", number);
  const bool is_numbered_from_0 = sibling.starts_with("mlx4_") || sibling.starts_with("mlx5_");
  return is_numbered_from_0 ? fmt::format("{}{}", sibling.substr(0, 5), number - 1) : "";
}

// Maps a plan's adapter numbers to the names of a host's adapters; empty if that cannot be told. Normally 1 is mlx5_0,
// 2 is mlx5_1 and so on. If those names have gaps, as where some adapters run Ethernet, n is the host's nth InfiniBand
// adapter.
AdapterNames adapters_numbered(const AdapterNumbers& numbers, const AdapterNames& all) {
  AdapterNames usual, counted;
  for (const PortNumber number : numbers) {
    usual.push_back(usual_adapter_name(number, all.front()));
    if (number <= all.size()) counted.push_back(all[number - 1]);
  }
  if (std::ranges::includes(all, usual, naturally_before)) return usual;
  if (counted.size() == numbers.size()) return counted;
  // The host has fewer adapters than the plan numbers. If all that it has bear the usual names, the rest are down.
  return std::ranges::includes(usual, all, naturally_before) ? usual : AdapterNames();
}

class PlanFitter {
 public:
  PlanFitter(Baseline& plan, std::span<const Snapshot> fabrics, const NodeNameMap& names) : plan_(plan), names_(names) {
    for (const Snapshot& fabric : fabrics) {
      index_.add(fabric.graph(), names);
      for (const Node& node : fabric.graph().nodes()) nodes_.push_back(&node);
    }
    for (NodeIndex member = 0; member < plan.members.size(); ++member) {
      by_key_.try_emplace(name_key(plan.members[member].name), member);
    }
  }

  void map_labels() {
    find_labelled_switches();
    std::unordered_set<std::string> read;
    std::set<std::pair<PortRef, PortRef>> listed;
    for (const Baseline::Cable& cable : plan_.cables) listed.insert(std::minmax(cable.a, cable.b));
    std::erase_if(plan_.labelled_rows, [&](const Baseline::LabelledRow& row) {
      std::vector<PortRef> ends;
      for (const auto& end : row.ends) {
        const auto port = end.label.empty() ? end.at : port_labelled(end.at.node, end.label);
        if (!port) return false;
        ends.push_back(*port);
      }
      std::ranges::sort(ends);
      if (ends.size() == 2 && ends[0] == ends[1]) return false;
      if (ends.size() == 1) plan_.spare_ports.push_back(ends[0]);
      if (ends.size() == 2 && listed.emplace(ends[0], ends[1]).second)
        plan_.cables.push_back({ends[0], ends[1], row.rate});
      read.insert(row.why_unread);
      return true;
    });
    std::erase_if(plan_.unread_rows, [&](const std::string& row) { return read.contains(row); });
  }

  void name_adapters() {
    std::map<NodeIndex, AdapterNumbers> numbers_of;
    for_each_end([&](const PortRef& end) {
      if (end.port != 0 && plan_.members[end.node].counts_adapters) numbers_of[end.node].insert(end.port);
    });
    // Counting only the adapters that are up would shift the numbers on a host that has lost one.
    // So a host is taken to have all that the fullest host with the same numbers in the plan has.
    std::map<NodeIndex, AdapterNames> adapters_of;
    std::map<AdapterNumbers, std::set<AdapterNames>> seen_with;
    for (const auto& [host, numbers] : numbers_of) {
      if (auto own = adapters_of_host(host, numbers)) seen_with[numbers].insert(adapters_of[host] = *std::move(own));
    }
    std::map<PortRef, PortRef> meant;
    for (const auto& [host, own] : adapters_of) {
      const AdapterNumbers& numbers = numbers_of[host];
      const AdapterNames adapters = adapters_numbered(numbers, with_those_down(own, numbers, seen_with[numbers]));
      const std::string name = plan_.members[host].name;
      if (adapters.empty()) {
        plan_.unread_rows.push_back(fmt::format("which adapters of \"{}\" the numbers under HCA/Port stand for", name));
      }
      size_t place = 0;
      for (const PortNumber number : numbers) {
        meant[{host, number}] = {adapters.empty() ? host : member_for(name, " " + adapters[place++]), 0};
      }
    }
    for_each_end([&](PortRef& end) {
      if (const auto found = meant.find(end); found != meant.end()) end = found->second;
    });
    for (Baseline::Member& member : plan_.members) member.counts_adapters = false;
  }

 private:
  void for_each_end(const std::function<void(PortRef&)>& visit) {
    for (Baseline::Cable& cable : plan_.cables) {
      visit(cable.a);
      visit(cable.b);
    }
    std::ranges::for_each(plan_.spare_ports, visit);
    for (Baseline::LabelledRow& row : plan_.labelled_rows) {
      for (auto& end : row.ends) visit(end.at);
    }
  }

  [[nodiscard]] std::vector<NodeIndex> nodes_of(NodeIndex member) const {
    const auto& guid = plan_.members[member].guid;
    return guid ? index_.select_present(std::vector{to_string(*guid)}) : index_.all(plan_.members[member].name);
  }

  // A chip or an adapter of `whole`.
  NodeIndex member_for(const std::string& whole, const std::string& part) {
    const auto [known, is_new] = by_key_.try_emplace(name_key(whole + part), plan_.members.size());
    if (is_new) plan_.members.push_back({whole + part, {}, whole});
    return known->second;
  }

  std::optional<PortRef> port_labelled(NodeIndex member, const std::string& text) {
    const auto label = parse_port_label(text);
    if (!label) return std::nullopt;
    std::vector<NodeIndex> nodes = nodes_of(member);
    if (label->form == PortLabel::Form::blade) {
      const std::string director = plan_.members[member].name;
      const auto is_board = [&](NodeIndex node) {
        const auto name = parse_managed_name(nodes_[node]->description.text());
        return name && !name->slot.empty();
      };
      if (!nodes.empty() && std::ranges::none_of(nodes, is_board)) return std::nullopt;
      const auto number = label->number_on_any_model();
      return number ? std::optional(PortRef{member_for(director, label->chip()), *number}) : std::nullopt;
    }
    // A switch that is gone must be reported as missing, and is most likely of the model of the others.
    if (nodes.empty()) nodes = labelled_switches_;
    std::optional<PortNumber> number;
    for (const NodeIndex node : nodes) {
      const auto own = label->number_on(*nodes_[node]);
      if (!own || (number && own != number)) return std::nullopt;
      number = own;
    }
    return number ? std::optional(PortRef{member, *number}) : std::nullopt;
  }

  // One of each model and size, among the switches whose ports the plan gives by label.
  void find_labelled_switches() {
    std::set<std::pair<uint16_t, PortNumber>> models;
    for (const Baseline::LabelledRow& row : plan_.labelled_rows) {
      for (const auto& end : row.ends) {
        if (end.label.empty()) continue;
        for (const NodeIndex index : nodes_of(end.at.node)) {
          const Node& node = *nodes_[index];
          if (node.is_switch() && models.emplace(node.info.get(NodeInfo::device_id), node.port_count()).second) {
            labelled_switches_.push_back(index);
          }
        }
      }
    }
  }

  // None for a switch, for a node that is not there, and where the numbers are the ports of a host's only adapter.
  [[nodiscard]] std::optional<AdapterNames> adapters_of_host(NodeIndex member, const AdapterNumbers& numbers) const {
    const std::vector<NodeIndex> nodes = nodes_of(member);
    if (nodes.empty() || plan_.members[member].guid) return std::nullopt;
    if (nodes.size() == 1 && nodes_[nodes[0]]->port_count() == most_adapter_ports &&
        *numbers.rbegin() <= most_adapter_ports) {
      return std::nullopt;
    }
    // The plan names the adapter itself.
    if (const auto written = parse_adapter_name(plan_.members[member].name); written && !written->adapter.empty()) {
      return std::nullopt;
    }
    AdapterNames adapters;
    for (const NodeIndex node : nodes) {
      const auto name = adapter_name_of(*nodes_[node], names_);
      if (!name) return std::nullopt;
      adapters.push_back(name->adapter);
    }
    if (adapters == AdapterNames{""} && numbers == AdapterNumbers{1}) return std::nullopt;
    sort_unique(adapters, naturally_before);
    return adapters;
  }

  static const AdapterNames& with_those_down(const AdapterNames& own, const AdapterNumbers& numbers,
                                             const std::set<AdapterNames>& of_peers) {
    if (own.size() >= numbers.size()) return own;
    const AdapterNames* fullest = &own;
    for (const AdapterNames& adapters : of_peers) {
      if (adapters.size() > fullest->size() && std::ranges::includes(adapters, own, naturally_before))
        fullest = &adapters;
    }
    return *fullest;
  }

  Baseline& plan_;
  const NodeNameMap& names_;
  NameIndex index_;
  std::vector<const Node*> nodes_;  // by place in the index
  std::unordered_map<std::string, NodeIndex> by_key_;
  std::vector<NodeIndex> labelled_switches_;
};

}  // namespace

void fit_plan(Baseline& plan, std::span<const Snapshot> fabrics, const NodeNameMap& names) {
  if (plan.labelled_rows.empty() && std::ranges::none_of(plan.members, &Baseline::Member::counts_adapters)) return;
  PlanFitter fitter(plan, fabrics, names);
  // First, while every number under "HCA/Port" is still as it was written.
  fitter.name_adapters();
  fitter.map_labels();
  drop_used_spare_ports(plan);
}

}  // namespace ibx
