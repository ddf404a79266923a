#include "check/evidence/host_peers.h"

#include <algorithm>
#include <map>

#include "base/share.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// Fewer examples than this make no rule.
constexpr size_t fewest_hosts_of_a_pattern = 3;
// Only the commonest sets of adapters in a series serve as examples.
constexpr size_t most_adapter_sets = 8;
// Faults take a few adapters from a host, or put a few on the wrong leaf. What differs in more was built that way.
constexpr Share nearly_all{3, 4};
// Beside a group of three times its size, a group is an exception and no second design.
constexpr Share rare{1, 3};
// The rails of one leaf have about as many adapters as each other.
constexpr Share about_as_many{2, 3};
// A dead leaf can leave more hosts short of an adapter than it leaves whole, but hardly twice as many.
constexpr Share fewest_whole_hosts{1, 2};

// The names and models of a host's adapters, sorted.
using AdapterSet = std::vector<std::pair<std::string_view, uint16_t>>;
using HostGroup = std::vector<const Host*>;
using AlikeHosts = std::pair<const AdapterSet, HostGroup>;

AdapterSet adapter_set_of(const Graph& graph, const Host& host) {
  AdapterSet set;
  for (const HostAdapter& adapter : host.adapters) {
    set.emplace_back(adapter.name, graph.node(adapter.port.node).info.get(NodeInfo::device_id));
  }
  std::ranges::sort(set);
  return set;
}

bool is_part_of(const AlikeHosts& some, const AlikeHosts& fuller) {
  return some.first.size() < fuller.first.size() && std::ranges::includes(fuller.first, some.first);
}

// The more a host lacks, the likelier that it was built so, and the rarer it must be to count as faulty.
bool looks_faulty(const AlikeHosts& some, const AlikeHosts& usual) {
  const size_t adapters = some.first.size(), hosts = some.second.size(), usual_hosts = usual.second.size();
  if (usual_hosts < fewest_hosts_of_a_pattern || !is_part_of(some, usual)) return false;
  if (Share{adapters, usual.first.size()} >= nearly_all) return hosts <= usual_hosts;
  return (adapters > 1 || usual.first.size() == 2) && hosts < fewest_hosts_of_a_pattern &&
         Share{hosts, usual_hosts} <= rare;
}

// Which adapters of some hosts each leaf has, and so which rails it carries.
class Rails {
 public:
  Rails(const Layout& layout, const HostGroup& hosts, size_t adapters_of_a_host) : layout_(layout) {
    size_t adapters = 0, on_rails = 0;
    for (const Host* host : hosts) {
      for (const HostAdapter& adapter : host->adapters) ++leaves_[layout_.leaf_of(adapter)].counts[adapter.name];
      adapters += host->adapters.size();
    }
    for (auto& [index, leaf] : leaves_) on_rails += find_rails(leaf, adapters_of_a_host);
    // In a fabric that is not built in rails, a leaf may still look like one by chance.
    is_railed_ = Share{on_rails, adapters} >= nearly_all;
  }

  void add_strays(const Host& host, bool is_whole, std::vector<std::vector<StrayAdapter>>& strays) const {
    const auto stray = [&](const HostAdapter& adapter) {
      const Leaf& leaf = leaf_of(adapter);
      return StrayAdapter{&host, &adapter, {leaf.rails.begin(), leaf.rails.end()}, leaf.most};
    };
    for (const HostAdapter& adapter : host.adapters) {
      if (!is_astray(adapter)) continue;
      const auto partner = std::ranges::find_if(host.adapters, [&](const HostAdapter& other) {
        return is_astray(other) && leaf_of(adapter).rails.contains(other.name) &&
               leaf_of(other).rails.contains(adapter.name);
      });
      // An adapter that its host does not see shifts the names of the others.
      if (partner == host.adapters.end() && is_whole) strays.push_back({stray(adapter)});
      if (partner != host.adapters.end() && &adapter < &*partner) strays.push_back({stray(adapter), stray(*partner)});
    }
  }

 private:
  struct Leaf {
    std::map<std::string_view, size_t> counts;
    std::set<std::string> rails;
    size_t most = 0;
  };

  [[nodiscard]] const Leaf& leaf_of(const HostAdapter& adapter) const { return leaves_.at(layout_.leaf_of(adapter)); }
  [[nodiscard]] bool is_astray(const HostAdapter& adapter) const {
    const Leaf& leaf = leaf_of(adapter);
    return is_railed_ && !leaf.rails.empty() && Share{leaf.counts.at(adapter.name), leaf.most} <= rare;
  }

  // Gives how many adapters are on those rails.
  static size_t find_rails(Leaf& leaf, size_t adapters_of_a_host) {
    size_t total = 0, on_rails = 0;
    for (const auto& [name, count] : leaf.counts) leaf.most = std::max(leaf.most, count);
    for (const auto& [name, count] : leaf.counts) {
      total += count;
      if (count < fewest_hosts_of_a_pattern || Share{count, leaf.most} < about_as_many) continue;
      leaf.rails.emplace(name);
      on_rails += count;
    }
    if (Share{on_rails, total} >= nearly_all && !is_most(leaf.rails.size(), adapters_of_a_host)) return on_rails;
    leaf.rails.clear();
    return 0;
  }

  const Layout& layout_;
  std::map<NodeIndex, Leaf> leaves_;
  bool is_railed_ = false;
};

class PeerComparison {
 public:
  PeerComparison(const Layout& layout, HostPeers& found) : layout_(layout), found_(found) {
    for (const Host& host : layout.hosts.all()) {
      if (host.is_several() || !layout.is_switch(host.adapters.front().leaf_port.node)) continue;
      by_series_[series_of(host.full_name)][adapter_set_of(layout.graph, host)].push_back(&host);
      for (const NodeIndex leaf : layout_.leaves_of(host)) hosts_at_[leaf].push_back(&host);
    }
  }

  void run() {
    std::vector<const AlikeHosts*> of_any_series;
    for (const auto& [series, sets] : by_series_) std::ranges::copy(commonest_of(sets), back_inserter(of_any_series));
    for (const auto& [series, sets] : by_series_) {
      for (const AlikeHosts& alike : sets) {
        if (!alike.second.front()->is_localhost()) {
          compare(alike, commonest_of(sets));
          continue;
        }
        // A host called localhost has no numbered peers. Compare it only with hosts of whose adapters it has 3/4.
        std::vector<const AlikeHosts*> close = of_any_series;
        std::erase_if(close, [&](auto* other) { return Share{alike.first.size(), other->first.size()} < nearly_all; });
        compare(alike, close);
      }
    }
    for (const auto& [set, family] : families_) judge_family(set, family);
    for (const auto& [alike, fuller] : perhaps_incomplete_) {
      for (const Host* host : alike->second) add_shortages(*host, fuller->second, false);
    }
  }

 private:
  // Hosts with one set of adapters, and those that should have it and lack part of it.
  struct Family {
    HostGroup whole, incomplete;
  };

  static std::vector<const AlikeHosts*> commonest_of(const std::map<AdapterSet, HostGroup>& sets) {
    std::vector<const AlikeHosts*> common;
    for (const AlikeHosts& alike : sets) common.push_back(&alike);
    std::ranges::stable_sort(common, std::greater(), [](const AlikeHosts* alike) { return alike->second.size(); });
    common.resize(std::min(common.size(), most_adapter_sets));
    return common;
  }

  void compare(const AlikeHosts& alike, std::span<const AlikeHosts* const> examples) {
    const auto usual = std::ranges::find_if(examples, [&](auto* other) { return looks_faulty(alike, *other); });
    HostGroup& group = usual != examples.end() ? families_[(*usual)->first].incomplete : families_[alike.first].whole;
    group.insert(group.end(), alike.second.begin(), alike.second.end());
    if (usual != examples.end()) return;
    const auto fuller = std::ranges::find_if(examples, [&](auto* other) {
      return is_part_of(alike, *other) && Share{other->second.size(), alike.second.size()} >= fewest_whole_hosts;
    });
    if (fuller != examples.end()) {
      perhaps_incomplete_.emplace_back(&alike, *fuller);
      return;
    }
    std::set<NodeIndex> leaves;
    for (const Host* host : alike.second) leaves.insert(layout_.leaf_of(host->adapters.front()));
    for (const Host* host : alike.second) found_.leaves_of_equals[host] = leaves.size();
  }

  // It has as many adapters as a pattern of its neighbours, on the same leaves, and only numbers them otherwise.
  [[nodiscard]] bool is_only_renumbered(const Host& host) const {
    const std::multiset<NodeIndex> leaves = layout_.leaves_of(host);
    const AdapterSet own = adapter_set_of(layout_.graph, host);
    std::set<const Host*> others;
    for (const Host* neighbour : hosts_at_.at(*leaves.begin())) {
      if (layout_.leaves_of(*neighbour) == leaves && adapter_set_of(layout_.graph, *neighbour) != own)
        others.insert(neighbour);
    }
    return others.size() >= fewest_hosts_of_a_pattern;
  }

  void judge_family(const AdapterSet& set, const Family& family) {
    if (set.size() == 1 || family.whole.empty()) return;
    HostGroup all = family.whole;
    all.insert(all.end(), family.incomplete.begin(), family.incomplete.end());
    const Rails rails(layout_, all, set.size());
    const size_t first_stray = found_.strays.size();
    for (const Host* host : family.whole) rails.add_strays(*host, true, found_.strays);
    for (std::vector<StrayAdapter>& strays : std::span(found_.strays).subspan(first_stray)) {
      StrayAdapter& stray = strays.front();
      Shortage at_its_rail{stray.host, stray.adapter->name};
      for (const HostAdapter& own : stray.host->adapters) locate(at_its_rail, own, *stray.host);
      stray.likely_ports = std::move(at_its_rail.likely_ports);
    }
    for (const Host* host : family.incomplete) {
      if (is_only_renumbered(*host)) continue;
      rails.add_strays(*host, false, found_.strays);
      add_shortages(*host, family.whole, true);
    }
  }

  void add_shortages(const Host& host, const HostGroup& peers, bool is_evident) {
    const Host& example = *peers.front();
    for (const HostAdapter& usual : example.adapters) {
      if (host.find(usual.name) != nullptr) continue;
      Shortage shortage{&host, usual.name, peers.size(), example.adapters.size(), is_evident, &example};
      for (const HostAdapter& own : host.adapters) locate(shortage, own, example);
      const std::multiset<NodeIndex> leaves = layout_.leaves_of(host);
      if (shortage.leaves.empty() && *leaves.begin() == *leaves.rbegin()) {
        shortage.may_be_unnamed = unnamed_adapters_at(*leaves.begin()) != 0;
      }
      found_.shortages.push_back(std::move(shortage));
    }
  }

  // By the hosts that have an adapter of the same name as `own` on the same leaf.
  void locate(Shortage& shortage, const HostAdapter& own, const Host& example) const {
    const std::multiset<NodeIndex> leaves = layout_.leaves_of(*shortage.host);
    const bool has_leaf_of_its_own =
        layout_.leaves_of(example).count(layout_.leaf_of(*example.find(shortage.adapter))) == 1;
    for (const Host* neighbour : hosts_at_.at(layout_.leaf_of(own))) {
      const HostAdapter *twin = neighbour->find(own.name), *wanted = neighbour->find(shortage.adapter);
      if (twin == nullptr || wanted == nullptr || layout_.leaf_of(*twin) != layout_.leaf_of(own)) continue;
      if (neighbour->adapters.size() > example.adapters.size()) continue;
      const NodeIndex leaf = layout_.leaf_of(*wanted);
      // The neighbour has it on the wrong rail.
      if (has_leaf_of_its_own && leaves.contains(leaf)) continue;
      if (shortage.leaves.insert(leaf).second) shortage.may_be_unnamed |= has_spare_adapter(leaf, *neighbour);
      const int port = wanted->leaf_port.port + own.leaf_port.port - twin->leaf_port.port;
      if (port < 1 || port > layout_.graph.node(leaf).port_count()) continue;
      shortage.likely_ports.insert({leaf, static_cast<PortNumber>(port)});
    }
  }

  [[nodiscard]] size_t unnamed_adapters_at(NodeIndex leaf) const {
    return static_cast<size_t>(std::ranges::count_if(layout_.graph.node(leaf).ports, [this](const Port& port) {
      if (!port.peer || !is_host_adapter(layout_.graph.node(port.peer->node))) return false;
      const Host* host = layout_.hosts.of(port.peer->node);
      return host == nullptr || host->is_localhost() || host->is_several();
    }));
  }

  // An adapter of no known host, beyond those that make up whole unnamed hosts cabled like the example.
  [[nodiscard]] bool has_spare_adapter(NodeIndex leaf, const Host& example) const {
    const std::multiset<NodeIndex> leaves = layout_.leaves_of(example);
    size_t unnamed_hosts = SIZE_MAX;
    for (const NodeIndex each : leaves) {
      unnamed_hosts = std::min(unnamed_hosts, unnamed_adapters_at(each) / leaves.count(each));
    }
    return unnamed_adapters_at(leaf) > unnamed_hosts * leaves.count(leaf);
  }

  const Layout& layout_;
  HostPeers& found_;
  std::map<std::string, std::map<AdapterSet, HostGroup>> by_series_;
  std::map<NodeIndex, HostGroup> hosts_at_;  // by leaf
  std::map<AdapterSet, Family> families_;
  std::vector<std::pair<const AlikeHosts*, const AlikeHosts*>> perhaps_incomplete_;
};

}  // namespace

HostPeers::HostPeers(const Layout& layout) { PeerComparison(layout, *this).run(); }

}  // namespace ibx::check
