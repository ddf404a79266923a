#include "formats/slurm/slurm_writer.h"

#include <algorithm>
#include <cctype>
#include <functional>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "model/naming/name_shortener.h"
#include "model/tiers.h"

namespace ibx {
namespace {

bool fits_slurm_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
}

class SlurmTree {
 public:
  // Slurm reads one file, so the names in `taken` must not repeat from fabric to fabric.
  SlurmTree(Output& out, const Graph& graph, const NodeNameMap& names, std::unordered_set<std::string>& taken)
      : out_(out), graph_(graph), names_(names), taken_(taken), branches_(graph.size()) {
    for (const Node& node : graph.nodes()) {
      if (node.is_switch()) shortener_.add(short_name_of(node, names));
    }
  }

  void place_hosts(std::span<const std::vector<std::string>> by_switch) {
    for (NodeIndex index = 0; index < graph_.size(); ++index) {
      branches_[index].hosts = by_switch[index];
      host_count_ += by_switch[index].size();
    }
  }

  // Writes the tiers from the hosts upwards, and stops at the first in which one switch reaches every host. Switches
  // further from the hosts than that are leaves without hosts, not a higher level.
  void write() {
    const auto tiers = find_tiers(graph_);
    std::vector<std::vector<NodeIndex>> by_tier(std::ranges::max(tiers) + 1);
    for (NodeIndex index = 0; index < graph_.size(); ++index) by_tier[tiers[index]].push_back(index);
    for (size_t tier = 1; tier < by_tier.size(); ++tier) {
      for (const auto& [name, index] : sorted_by_name(by_tier[tier])) write_switch(index, name, tiers);
      if (std::ranges::any_of(by_tier[tier], [&](NodeIndex top) { return hosts_below(top) == host_count_; })) return;
    }
    write_common_root();
  }

 private:
  struct Branch {
    std::string name;  // empty unless it is in the file
    std::vector<std::string> hosts;
    std::vector<NodeIndex> children;
    bool has_parent = false;
    std::optional<NodeIndex> counted_for;
  };

  // Equal names go by GUID, so that the file is the same from whichever host it is made.
  [[nodiscard]] std::vector<std::pair<std::string, NodeIndex>> sorted_by_name(std::span<const NodeIndex> nodes) const {
    std::vector<std::pair<std::string, NodeIndex>> named;
    for (const NodeIndex index : nodes) named.emplace_back(short_name_of(graph_.node(index), names_), index);
    std::ranges::sort(named, [&](const auto& a, const auto& b) {
      if (a.first != b.first) return naturally_before(a.first, b.first);
      return graph_.node(a.second).guid() < graph_.node(b.second).guid();
    });
    return named;
  }

  std::string claim_name(std::string name, Guid guid) {
    constexpr size_t longest_stem = 44;  // with a GUID after it, still within Slurm's 64
    name = shortener_.shortened(name, longest_stem, '_');
    name.resize(std::min(name.size(), longest_stem));  // a character may be several bytes
    std::ranges::replace_if(name, std::not_fn(fits_slurm_name), '_');
    if (!name.empty() && taken_.insert(name).second) return name;
    name = fmt::format("{}_{:016x}", name.empty() ? "switch" : name, raw(guid));
    while (!taken_.insert(name).second) name += '_';
    return name;
  }

  void write_switch(NodeIndex index, const std::string& name, const std::vector<unsigned>& tiers) {
    Branch& branch = branches_[index];
    std::vector<std::string> below;
    for (const NodeIndex other : neighbouring_switches(graph_, index)) {
      if (tiers[other] + 1 != tiers[index] || branches_[other].name.empty()) continue;
      branch.children.push_back(other);
      branches_[other].has_parent = true;
      below.push_back(branches_[other].name);
    }
    if (below.empty() && branch.hosts.empty()) return;
    const Guid guid = graph_.node(index).guid();
    branch.name = claim_name(name, guid);
    if (!branch.hosts.empty()) {
      // Slurm lets a switch have hosts or switches, not both.
      const std::string leaf =
          below.empty() ? branch.name : below.emplace_back(claim_name(branch.name + "-hosts", guid));
      out_.print("SwitchName={} Nodes={}\n", leaf, to_host_list(branch.hosts));
    }
    if (!below.empty()) write_parent(branch.name, std::move(below));
  }

  void write_parent(std::string_view name, std::vector<std::string> children) {
    out_.print("SwitchName={} Switches={}\n", name, to_host_list(std::move(children)));
  }

  size_t hosts_below(NodeIndex top) {
    size_t count = 0;
    std::vector<NodeIndex> waiting{top};
    while (!waiting.empty()) {
      Branch& branch = branches_[waiting.back()];
      waiting.pop_back();
      if (std::exchange(branch.counted_for, top) == top) continue;
      count += branch.hosts.size();
      waiting.insert(waiting.end(), branch.children.begin(), branch.children.end());
    }
    return count;
  }

  // Slurm starts no job across switches that have no ancestor in common.
  void write_common_root() {
    std::vector<std::string> tops;
    for (const Branch& branch : branches_) {
      if (!branch.name.empty() && !branch.has_parent) tops.push_back(branch.name);
    }
    if (tops.empty()) return;
    out_.write("# No switch is above all the others, so this one stands for the whole fabric.\n");
    write_parent(claim_name("fabric", graph_.node(graph_.origin().node).guid()), std::move(tops));
  }

  Output& out_;
  const Graph& graph_;
  const NodeNameMap& names_;
  std::unordered_set<std::string>& taken_;
  NameShortener shortener_;
  std::vector<Branch> branches_;
  size_t host_count_ = 0;
};

}  // namespace

void write_slurm_topology(Output& out, std::span<const Graph* const> fabrics, const SlurmHosts& hosts,
                          const NodeNameMap& names) {
  out.write("# topology.conf for Slurm's TopologyPlugin=topology/tree, written by ibx discover\n");
  std::unordered_set<std::string> taken;
  for (size_t fabric = 0; fabric < fabrics.size(); ++fabric) {
    SlurmTree tree(out, *fabrics[fabric], names, taken);
    tree.place_hosts(hosts.under[fabric]);
    tree.write();
  }
}

}  // namespace ibx
