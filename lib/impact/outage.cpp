#include "impact/outage.h"

#include <algorithm>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "model/naming/name_index.h"
#include "model/naming/port_list.h"

namespace ibx::impact {
namespace {

class PlaceFinder {
 public:
  PlaceFinder(std::span<const check::Layout* const> fabrics, std::vector<std::string>& gaps)
      : fabrics_(fabrics), gaps_(gaps), outages_(fabrics.size()) {
    for (const check::Layout* fabric : fabrics) {
      first_nodes_.push_back(index_.size());
      index_.add(fabric->graph, fabric->names);
    }
  }

  Result<> add(std::string_view word) {
    if (trim(word).empty()) return usage_error("an empty word names no place");
    for (const std::string& item : items_of(word)) {
      const size_t colon = index_.all(item).empty() ? item.rfind(':') : std::string::npos;
      const std::string ports = colon == std::string::npos ? "" : item.substr(colon + 1);
      if (looks_like_port_list(ports)) {
        const std::set<PortNumber> numbers = IBX_TRY(parse_port_list(ports));
        IBX_TRY(add_ports(item.substr(0, colon), numbers));
        continue;
      }
      for (const auto& [fabric, node] : IBX_TRY(nodes_called(item))) outages_[fabric].add_node(*fabrics_[fabric], node);
    }
    return {};
  }

  std::vector<Outage> take() { return std::move(outages_); }

 private:
  using Nodes = std::vector<std::pair<size_t, NodeIndex>>;

  // A name may have commas of its own, and so has the list of ports in "leaf1:1,3,leaf2:4".
  [[nodiscard]] std::vector<std::string> items_of(std::string_view word) const {
    if (!index_.all(word).empty() || !index_.all(word.substr(0, word.rfind(':'))).empty()) return {std::string(word)};
    std::vector<std::string> items;
    for (const std::string_view item : split_host_list(word)) {
      if (!items.empty() && items.back().find(':') != std::string::npos && looks_like_port_list(item)) {
        items.back() += fmt::format(",{}", item);
      } else {
        items.emplace_back(item);
      }
    }
    return items;
  }

  Result<Nodes> nodes_called(const std::string& name) {
    if (const auto lid = parse_number<uint16_t>(name); lid && index_.all(name).empty()) {
      if (fabrics_.size() > 1) return usage_error("a LID means something in one fabric only; give a name or a GUID");
      const LidIndex lids(fabrics_.front()->graph);
      const std::optional<PortRef> port = lids.find(Lid{*lid});
      if (!port || lids.is_shared(Lid{*lid}))
        return fail("{} LID {}", port ? "several ports have" : "no port has", *lid);
      return Nodes{{0, port->node}};
    }
    Nodes nodes;
    for (const NodeIndex place : IBX_TRY(index_.select({&name, 1}, &gaps_))) {
      const auto fabric = static_cast<size_t>(std::ranges::upper_bound(first_nodes_, place) - first_nodes_.begin()) - 1;
      nodes.emplace_back(fabric, place - first_nodes_[fabric]);
    }
    return nodes;
  }

  Result<> add_ports(const std::string& name, const std::set<PortNumber>& ports) {
    for (const auto& [fabric, node] : IBX_TRY(nodes_called(name))) {
      const check::Layout& layout = *fabrics_[fabric];
      for (const PortNumber port : ports) {
        if (port == 0 || port > layout.graph.node(node).port_count()) {
          return fail("{} has ports 1 to {}, and no port {}", to_string(layout.node_at(node)),
                      layout.graph.node(node).port_count(), port);
        }
        outages_[fabric].add_cable(layout, {node, port});
      }
    }
    return {};
  }

  std::span<const check::Layout* const> fabrics_;
  std::vector<std::string>& gaps_;
  std::vector<Outage> outages_;
  NameIndex index_;
  std::vector<NodeIndex> first_nodes_;  // by fabric: where its nodes begin in the index
};

void add_fault(Outage& outage, const check::Layout& layout, const check::Finding& finding) {
  const std::vector<std::string> hosts = finding.hosts();
  outage.hurt_hosts.insert(hosts.begin(), hosts.end());
  const bool is_everywhere = facts_of(finding.kind).concerns == check::Concerns::every_node;
  if (is_everywhere || finding.places.empty() || (hosts.empty() && finding.may_hide != check::MayHide::nothing)) {
    outage.unknown.push_back("could not tell whom this hurts: " + finding.message());
  }
  if (is_everywhere) return;
  std::ranges::copy(finding.about(), back_inserter(outage.places));
  // Its places are the cables that are left.
  if (finding.kind == check::Kind::thin_trunk) return;
  for (const check::PlaceEnd* end : finding.ends()) {
    const std::optional<PortRef> port = end->ref();
    if (!port || !layout.graph.port(*port).peer) continue;
    std::ranges::copy(layout.cables.socket_of(*port), back_inserter(outage.loss.links));
  }
}

}  // namespace

void Outage::add_node(const check::Layout& layout, NodeIndex node) {
  std::ranges::copy(layout.cables.chips_of(node), back_inserter(loss.nodes));
  places.emplace_back(check::AtNode{layout.node_at(layout.cables.first_chip(node))});
}

void Outage::add_cable(const check::Layout& layout, PortRef port) {
  std::ranges::copy(layout.cables.socket_of(port), back_inserter(loss.links));
  places.emplace_back(check::AtPort{layout.end_at({layout.cables.first_chip(port.node), port.port})});
}

Result<std::vector<Outage>> find_places(std::span<const check::Layout* const> fabrics,
                                        std::span<const std::string> words, std::vector<std::string>& gaps) {
  PlaceFinder finder(fabrics, gaps);
  for (const std::string& word : words) IBX_TRY(finder.add(word));
  return finder.take();
}

Outage outage_of(const check::Layout& layout, const check::Verdict& verdict) {
  Outage outage;
  for (const check::Finding& finding : verdict.findings) {
    if (severity_of(finding.kind) != check::Severity::notice) add_fault(outage, layout, finding);
  }
  for (const check::Gap& gap : verdict.unchecked) outage.unknown.push_back("could not check " + gap.message);
  return outage;
}

}  // namespace ibx::impact
