#include "formats/slurm/slurm_hosts.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "model/cables.h"
#include "model/naming/host_list.h"
#include "model/naming/host_name.h"
#include "model/naming/names.h"
#include "model/planes.h"
#include "model/tiers.h"

namespace ibx {
namespace {

using FabricSwitch = std::pair<size_t, NodeIndex>;

// The adapters of one name in one fabric.
struct SlurmRail {
  size_t fabric = 0;
  std::string adapter;
  std::map<std::string, NodeIndex> leaves;  // by host
  size_t preference = 0;                    // its place among the names asked for; past them if it has none
  size_t switch_count = 0;
  size_t spread = 0;  // hosts divided by the median of hosts on a leaf, so a miscabled host adds no leaf

  void measure() {
    std::map<NodeIndex, size_t> host_counts;
    for (const auto& [host, leaf] : leaves) ++host_counts[leaf];
    std::vector<size_t> leaf_sizes;
    for (const auto& [host, leaf] : leaves) leaf_sizes.push_back(host_counts[leaf]);
    std::ranges::sort(leaf_sizes);
    const size_t usual = leaf_sizes[leaf_sizes.size() / 2];
    switch_count = host_counts.size();
    spread = (leaves.size() + usual / 2) / usual;
  }
};

std::string first_few(std::vector<std::string> names) {
  constexpr size_t most = 4;
  std::ranges::sort(names, naturally_before);
  return some_of(names, most);
}

class HostPlacer {
 public:
  HostPlacer(std::span<const Graph* const> fabrics, const NodeNameMap& names) : fabrics_(fabrics), names_(names) {
    for (size_t fabric = 0; fabric < fabrics.size(); ++fabric) {
      result_.under.emplace_back(fabrics[fabric]->size());
      gather(fabric);
    }
  }

  Result<> prefer(std::span<const std::string> adapters) {
    asked_ = adapters.size();
    std::set<std::string> known;
    for (SlurmRail& rail : rails_) {
      rail.preference = asked_;
      if (!rail.adapter.empty()) known.insert(rail.adapter);
    }
    for (size_t place = 0; place < asked_; ++place) {
      bool fits_any = false;
      for (SlurmRail& rail : rails_) {
        if (fnmatch(adapters[place].c_str(), rail.adapter.c_str(), FNM_CASEFOLD) != 0) continue;
        rail.preference = std::min(rail.preference, place);
        fits_any = true;
      }
      if (fits_any) continue;
      const std::vector<std::string> listed(known.begin(), known.end());
      return fail("no host has an adapter called '{}'{}{}", adapters[place], listed.empty() ? "" : "; they have ",
                  to_host_list(listed));
    }
    return {};
  }

  SlurmHosts place() {
    put_best_first();
    std::map<std::string, std::vector<FabricSwitch>> switches_of;
    for (const SlurmRail& rail : rails_) {
      for (const auto& [host, leaf] : rail.leaves) switches_of[host].emplace_back(rail.fabric, leaf);
    }
    std::set<FabricSwitch> in_tree;
    std::vector<std::string> used, without_adapter;
    for (const SlurmRail& rail : rails_) {
      const std::set<FabricSwitch> earlier = in_tree;
      for (const auto& [host, leaf] : rail.leaves) {
        const auto waiting = switches_of.extract(host);
        if (!waiting) continue;
        // A host that lacks the best adapter, or calls it otherwise, still belongs with its neighbours.
        const auto& own = waiting.mapped();
        const auto shared = std::ranges::find_if(own, [&](FabricSwitch each) { return earlier.contains(each); });
        const bool joins = shared != own.end() && rail.preference == asked_;
        const FabricSwitch above = joins ? *shared : FabricSwitch(rail.fabric, leaf);
        result_.under[above.first][above.second].push_back(host);
        in_tree.insert(above);
        if (asked_ != 0 && rail.preference == asked_) without_adapter.push_back(host);
      }
      if (in_tree.size() != earlier.size() && !rail.adapter.empty()) used.push_back(rail.adapter);
    }
    if (!without_adapter.empty()) {
      const std::string count = count_of(without_adapter.size(), "host");
      result_.notes.push_back(fmt::format("placed {} by another adapter, for want of the one asked for: {}", count,
                                          first_few(std::move(without_adapter))));
    }
    note_switches_left_out(in_tree, used);
    return std::move(result_);
  }

 private:
  void gather(size_t fabric) {
    const Graph& graph = *fabrics_[fabric];
    // In order of GUID, so that the file is the same from whichever host it is made.
    std::multimap<Guid, NodeIndex> adapters;
    for (NodeIndex index = 0; index < graph.size(); ++index) {
      if (is_host_adapter(graph.node(index))) adapters.emplace(graph.node(index).guid(), index);
    }
    // All hosts of a switch with a chip for each plane go under one chip, even one that has lost that plane.
    const Cables cables(graph);
    const std::vector<Plane> planes = find_planes(graph);
    const auto plane_of = [&planes](NodeIndex chip) { return planes[chip]; };
    std::map<std::string, SlurmRail> rails;
    std::vector<NodeIndex> nameless;
    std::set<std::string> switchless, namesakes;
    for (const auto& [guid, index] : adapters) {
      const auto name = adapter_name_of(graph.node(index), names_);
      const auto switches = neighbouring_switches(graph, index);
      if (!name) {
        nameless.push_back(index);
      } else if (switches.empty()) {
        switchless.insert(name->host);
      } else {
        rails[name->adapter].leaves.try_emplace(name->host,
                                                std::ranges::min(cables.chips_of(switches.front()), {}, plane_of));
        if (name->full_host == name->host) continue;
        if (full_names_.try_emplace(name->host, name->full_host).first->second != name->full_host)
          namesakes.insert(name->host);
      }
    }
    for (auto& [adapter, rail] : rails) {
      rail.fabric = fabric;
      rail.adapter = adapter;
      rail.measure();
      rails_.push_back(std::move(rail));
    }
    if (!nameless.empty()) {
      const Node& example = graph.node(nameless.front());
      result_.warnings.push_back(fmt::format(
          "left out {} with no host name, such as {} \"{}\"; run rdma-ndd on the hosts, or use --node-name-map",
          count_of(nameless.size(), "adapter"), to_string(example.guid()), name_of(example, names_)));
    }
    if (!switchless.empty()) {
      result_.notes.push_back("left out adapters that are cabled to no switch, of " +
                              first_few({switchless.begin(), switchless.end()}));
    }
    if (!namesakes.empty()) {
      result_.notes.push_back(
          "hosts in different domains are listed as one: " + first_few({namesakes.begin(), namesakes.end()}) +
          "; --node-name-map can tell them apart");
    }
  }

  void put_best_first() {
    size_t most_hosts = 0;
    for (const SlurmRail& rail : rails_) most_hosts = std::max(most_hosts, rail.leaves.size());
    const auto rank = [most_hosts](const SlurmRail& rail) {
      const bool is_rare = 2 * rail.leaves.size() < most_hosts;
      return std::tuple(rail.preference, is_rare, SIZE_MAX - rail.spread, rail.switch_count, rail.fabric);
    };
    std::ranges::sort(rails_, [&](const SlurmRail& a, const SlurmRail& b) {
      return rank(a) != rank(b) ? rank(a) < rank(b) : naturally_before(a.adapter, b.adapter);
    });
  }

  void note_switches_left_out(const std::set<FabricSwitch>& in_tree, std::vector<std::string> used) {
    std::set<FabricSwitch> left_out;
    for (const SlurmRail& rail : rails_) {
      for (const auto& [host, leaf] : rail.leaves) {
        if (!in_tree.contains({rail.fabric, leaf})) left_out.emplace(rail.fabric, leaf);
      }
    }
    if (left_out.empty()) return;
    std::vector<std::string> switches;
    for (const auto& [fabric, leaf] : left_out) switches.push_back(short_name_of(fabrics_[fabric]->node(leaf), names_));
    result_.notes.push_back(
        fmt::format("left out {} with hosts ({}), because Slurm lists a host once: hosts are placed by {}; --adapter "
                    "chooses another",
                    count_of(left_out.size(), "switch", "switches"), first_few(std::move(switches)),
                    used.empty() ? "their first adapter" : first_few(std::move(used))));
  }

  std::span<const Graph* const> fabrics_;
  const NodeNameMap& names_;
  std::vector<SlurmRail> rails_;
  std::map<std::string, std::string> full_names_;
  size_t asked_ = 0;
  SlurmHosts result_;
};

}  // namespace

Result<SlurmHosts> place_slurm_hosts(std::span<const Graph* const> fabrics, const NodeNameMap& names,
                                     std::span<const std::string> adapters) {
  HostPlacer placer(fabrics, names);
  IBX_TRY(placer.prefer(adapters));
  return placer.place();
}

}  // namespace ibx
