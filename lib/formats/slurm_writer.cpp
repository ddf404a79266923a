#include "formats/slurm_writer.h"

#include <algorithm>
#include <cctype>
#include <tuple>
#include <unordered_set>

#include "base/text.h"
#include "formats/record_writer.h"
#include "model/host_list.h"
#include "model/tiers.h"

namespace ibx {
namespace {

bool fits_slurm_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_' || c == '.';
}

// None for what an adapter calls itself until its host sets the description.
std::optional<std::string> host_in(std::string_view adapter_name) {
  const auto words = split_words(adapter_name);
  if (words.empty() || !std::ranges::all_of(words[0], fits_slurm_name)) return std::nullopt;
  if (words[0] == "localhost" || words[0].starts_with("localhost.")) return std::nullopt;
  for (const std::string_view factory : {"Mellanox Technologies", "Infiniband HCA"}) {
    if (adapter_name.find(factory) != std::string_view::npos) return std::nullopt;
  }
  return std::string(words[0]);
}

// Slurm reads one file, so names must not repeat from fabric to fabric.
struct TakenNames {
  std::unordered_set<std::string> hosts, switches;
};

class SlurmTree {
 public:
  SlurmTree(Output& out, const Graph& graph, const NodeNameMap& names, TakenNames& taken)
      : out_(out), graph_(graph), names_(names), taken_(taken), branches_(graph.size()) {}

  // Gives the adapters that name no host.
  std::vector<NodeIndex> place_hosts() {
    std::vector<NodeIndex> nameless;
    for (const auto& [name, adapter] : sorted_by_name(host_adapters())) {
      const auto host = host_in(name);
      const auto switches = neighbouring_switches(graph_, adapter);
      if (!host) nameless.push_back(adapter);
      if (!host || switches.empty() || !taken_.hosts.insert(*host).second) continue;
      branches_[switches.front()].hosts.push_back(*host);
      ++host_count_;
    }
    return nameless;
  }

  // Stops at the first tier in which a switch reaches every host: what lies further from the hosts is no higher
  // level, but leaves that have none.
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

  [[nodiscard]] std::vector<NodeIndex> host_adapters() const {
    auto adapters = in_print_order(graph_, NodeType::adapter);
    std::erase_if(adapters, [&](NodeIndex index) { return !is_host_adapter(graph_.node(index)); });
    return adapters;
  }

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
    name.resize(std::min(name.size(), longest_stem));
    std::ranges::replace_if(name, std::not_fn(fits_slurm_name), '_');
    if (!name.empty() && taken_.switches.insert(name).second) return name;
    name = fmt::format("{}_{:016x}", name.empty() ? "switch" : name, raw(guid));
    while (!taken_.switches.insert(name).second) name += '_';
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
  TakenNames& taken_;
  std::vector<Branch> branches_;
  size_t host_count_ = 0;
};

}  // namespace

std::vector<std::string> write_slurm_topology(Output& out, std::span<const Graph* const> fabrics,
                                              const NodeNameMap& names) {
  out.write("# topology.conf for Slurm's TopologyPlugin=topology/tree, written by ibx discover\n");
  std::vector<std::string> warnings;
  TakenNames taken;
  for (const Graph* graph : fabrics) {
    SlurmTree tree(out, *graph, names, taken);
    if (const auto nameless = tree.place_hosts(); !nameless.empty()) {
      const Node& example = graph->node(nameless.front());
      warnings.push_back(fmt::format(
          "left out {} with no host name, such as {} \"{}\"; run rdma-ndd on the hosts, or use --node-name-map",
          count_of(nameless.size(), "adapter"), to_string(example.guid()), name_of(example, names)));
    }
    tree.write();
  }
  return warnings;
}

}  // namespace ibx
