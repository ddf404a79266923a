// Hosts that are cabled otherwise than their like: an adapter on the wrong rail, or one too few.
#include <algorithm>
#include <set>

#include "base/text.h"
#include "check/blind_spots.h"
#include "check/fabric_check.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// Fewer examples than this make no rule.
constexpr size_t fewest_hosts_of_a_pattern = 3;

// The names and models of a host's adapters, in order.
using Outfit = std::vector<std::pair<std::string_view, uint16_t>>;
using HostGroup = std::vector<const Host*>;

Outfit outfit_of(const Graph& graph, const Host& host) {
  Outfit outfit;
  for (const HostAdapter& adapter : host.adapters) {
    outfit.emplace_back(adapter.name, graph.node(adapter.port.node).info.get(NodeInfo::device_id));
  }
  return outfit;
}

// "gpu" for "gpu01".
std::string series_of(const Host& host) {
  std::string series = host.name;
  std::erase_if(series, [](char c) { return c >= '0' && c <= '9'; });
  return series;
}

// Hosts with one outfit, and those that should have it and lack part of it.
struct Family {
  HostGroup whole, incomplete;
};
using Families = std::map<Outfit, Family>;

// The more a host lacks, the likelier that it was built so, and the rarer it must be to count as faulty.
bool looks_faulty(size_t adapters, size_t hosts, size_t usual_adapters, size_t usual_hosts) {
  if (usual_hosts < fewest_hosts_of_a_pattern || adapters >= usual_adapters) return false;
  if (4 * adapters >= 3 * usual_adapters) return hosts <= usual_hosts;
  return (adapters > 1 || usual_adapters == 2) && hosts < fewest_hosts_of_a_pattern && 3 * hosts <= usual_hosts;
}

Families find_families(const Graph& graph, const Hosts& hosts) {
  std::map<std::string, std::map<Outfit, HostGroup>> by_series;
  for (const Host& host : hosts.all) by_series[series_of(host)][outfit_of(graph, host)].push_back(&host);
  using Entry = std::pair<const Outfit, HostGroup>;
  const auto commonest_of = [](const std::map<Outfit, HostGroup>& outfits) {
    std::vector<const Entry*> common;
    for (const Entry& entry : outfits) common.push_back(&entry);
    constexpr size_t most_outfits = 8;
    std::ranges::stable_sort(common, std::greater(), [](const Entry* entry) { return entry->second.size(); });
    common.resize(std::min(common.size(), most_outfits));
    return common;
  };
  Families families;
  const auto place = [&](const Entry& entry, std::span<const Entry* const> usual_ones) {
    const auto usual = std::ranges::find_if(usual_ones, [&](const Entry* other) {
      return looks_faulty(entry.first.size(), entry.second.size(), other->first.size(), other->second.size()) &&
             std::ranges::includes(other->first, entry.first);
    });
    HostGroup& group = usual != usual_ones.end() ? families[(*usual)->first].incomplete : families[entry.first].whole;
    group.insert(group.end(), entry.second.begin(), entry.second.end());
  };
  const Entry* localhost = nullptr;
  std::vector<const Entry*> like_any;
  for (const auto& [series, outfits] : by_series) {
    const auto common = commonest_of(outfits);
    like_any.insert(like_any.end(), common.begin(), common.end());
    for (const Entry& entry : outfits) {
      if (entry.second.front()->is_localhost()) {
        localhost = &entry;
      } else {
        place(entry, common);
      }
    }
  }
  if (localhost == nullptr) return families;
  // Its name puts it in no series, so its adapters must come close to one.
  std::erase_if(like_any, [&](const Entry* other) { return 4 * localhost->first.size() < 3 * other->first.size(); });
  place(*localhost, like_any);
  return families;
}

// Which adapters of a family's hosts each leaf has, and so which rails it carries.
class Rails {
 public:
  explicit Rails(const Family& family) {
    size_t adapters = 0, at_home = 0;
    for (const HostGroup* group : {&family.whole, &family.incomplete}) {
      for (const Host* host : *group) {
        for (const HostAdapter& adapter : host->adapters) ++leaves_[adapter.leaf_port.node].counts[adapter.name];
        adapters += host->adapters.size();
      }
    }
    for (auto& [index, leaf] : leaves_) at_home += find_rails(leaf, family.whole.front()->adapters.size());
    // In a fabric that is not built in rails, a leaf may still look like one by chance.
    is_railed_ = 4 * at_home >= 3 * adapters;
  }

  [[nodiscard]] bool is_astray(const HostAdapter& adapter) const {
    const Leaf& leaf = leaves_.at(adapter.leaf_port.node);
    return is_railed_ && !leaf.rails.empty() && 3 * leaf.counts.at(adapter.name) <= leaf.most;
  }
  [[nodiscard]] bool are_swapped(const HostAdapter& a, const HostAdapter& b) const {
    return is_astray(a) && is_astray(b) && leaves_.at(a.leaf_port.node).rails.contains(b.name) &&
           leaves_.at(b.leaf_port.node).rails.contains(a.name);
  }
  // "mlx5_3 of 17 hosts"
  [[nodiscard]] std::string carried_beside(const HostAdapter& adapter) const {
    const Leaf& leaf = leaves_.at(adapter.leaf_port.node);
    return fmt::format("{} of {}", some_of(std::vector(leaf.rails.begin(), leaf.rails.end())),
                       count_of(leaf.most, "host"));
  }

 private:
  struct Leaf {
    std::map<std::string_view, size_t> counts;
    std::set<std::string> rails;
    size_t most = 0;
  };

  // Gives how many adapters are on those rails.
  static size_t find_rails(Leaf& leaf, size_t adapters_of_a_host) {
    size_t total = 0, on_rails = 0;
    for (const auto& [name, count] : leaf.counts) leaf.most = std::max(leaf.most, count);
    for (const auto& [name, count] : leaf.counts) {
      total += count;
      if (count < fewest_hosts_of_a_pattern || 3 * count < 2 * leaf.most) continue;
      leaf.rails.emplace(name);
      on_rails += count;
    }
    if (4 * on_rails >= 3 * total && 2 * leaf.rails.size() <= adapters_of_a_host) return on_rails;
    leaf.rails.clear();
    return 0;
  }

  std::map<NodeIndex, Leaf> leaves_;
  bool is_railed_ = false;
};

void report_astray(FabricCheck& check, const Rails& rails, const Host& host, bool is_whole) {
  const auto carries = [&](const HostAdapter& adapter) {
    return fmt::format("{} carries {}", to_string(check.node_at(adapter.leaf_port.node)),
                       rails.carried_beside(adapter));
  };
  for (const HostAdapter& adapter : host.adapters) {
    if (!rails.is_astray(adapter)) continue;
    const auto partner = std::ranges::find_if(
        host.adapters, [&](const HostAdapter& other) { return rails.are_swapped(adapter, other); });
    // An adapter that its host does not see shifts the names of the others.
    if (partner == host.adapters.end() ? !is_whole : partner->name < adapter.name) continue;
    Finding& finding = check.report_link(Kind::wrong_rail, adapter.port, "on the wrong rail: " + carries(adapter),
                                         fmt::format("move the cable to a leaf that has the other hosts' {}, unless "
                                                     "this host numbers its adapters otherwise",
                                                     adapter.name));
    finding.ports.clear();
    if (partner == host.adapters.end()) continue;
    finding.ends.insert(finding.ends.end(), {check.end_at(partner->leaf_port), check.end_at(partner->port)});
    finding.subject = to_string(LinkEnd{host.name});
    finding.problem = fmt::format("{} and {} are on each other's rails", adapter.name, partner->name);
    finding.details = {fmt::format("{}, but {}", link_text(finding.ends[0], finding.ends[1]), carries(adapter)),
                       fmt::format("{}, but {}", link_text(finding.ends[2], finding.ends[3]), carries(*partner))};
    finding.advice = "swap the two cables at the host, unless it numbers its adapters otherwise";
  }
}

// Finds the adapters that hosts lack, and where their neighbours have them.
class ShortageFinder {
 public:
  ShortageFinder(FabricCheck& check, const BlindSpots& blind, const Family& family)
      : check_(check), blind_(blind), family_(family) {
    for (const Host* host : family.whole) {
      for (const HostAdapter& adapter : host->adapters) {
        HostGroup& there = whole_at_[adapter.leaf_port.node];
        if (there.empty() || there.back() != host) there.push_back(host);
      }
    }
  }

  void run() {
    // Hosts that lack the same adapters and are on the same leaves have one cause.
    std::map<std::pair<std::vector<std::string>, std::set<NodeIndex>>, HostGroup> by_cause;
    for (const Host* host : family_.incomplete) {
      std::vector<std::string> lacking;
      for (const HostAdapter& usual : family_.whole.front()->adapters) {
        if (host->find(usual.name) == nullptr && !may_be_unseen(*host, usual.name)) lacking.push_back(usual.name);
      }
      if (!lacking.empty()) by_cause[{std::move(lacking), leaves_of(*host)}].push_back(host);
    }
    for (auto& [cause, hosts] : by_cause) report(cause.first, std::move(hosts));
  }

 private:
  static std::set<NodeIndex> leaves_of(const Host& host) {
    std::set<NodeIndex> leaves;
    for (const HostAdapter& adapter : host.adapters) leaves.insert(adapter.leaf_port.node);
    return leaves;
  }

  // For each leaf on which the host's neighbours have this adapter, one of them.
  [[nodiscard]] std::map<NodeIndex, const Host*> places_for(const Host& host, std::string_view name) const {
    std::map<NodeIndex, const Host*> places;
    for (const NodeIndex leaf : leaves_of(host)) {
      const auto there = whole_at_.find(leaf);
      if (there == whole_at_.end()) continue;
      for (const Host* neighbour : there->second) places.try_emplace(neighbour->find(name)->leaf_port.node, neighbour);
    }
    return places;
  }

  // It may have hung, or not have been given its host's name.
  [[nodiscard]] bool may_be_unseen(const Host& host, std::string_view name) const {
    const auto places = places_for(host, name);
    if (!places.empty()) {
      return std::ranges::any_of(places, [&](const auto& place) {
        return blind_.at(place.first) || has_spare_adapter(place.first, *place.second);
      });
    }
    // Its leaf is not known, and may be gone as a whole.
    const auto& unclaimed = check_.hosts().unclaimed_at;
    const std::set<NodeIndex> own = leaves_of(host);
    return blind_.anywhere() || (own.size() == 1 && unclaimed[*own.begin()] != 0);
  }

  // An adapter of no known host, beyond those that make up whole unnamed hosts cabled like this one.
  [[nodiscard]] bool has_spare_adapter(NodeIndex leaf, const Host& example) const {
    std::map<NodeIndex, size_t> cables;
    for (const HostAdapter& adapter : example.adapters) ++cables[adapter.leaf_port.node];
    const auto& unclaimed = check_.hosts().unclaimed_at;
    size_t unnamed_hosts = SIZE_MAX;
    for (const auto& [each, count] : cables) unnamed_hosts = std::min(unnamed_hosts, unclaimed[each] / count);
    return unclaimed[leaf] > unnamed_hosts * cables[leaf];
  }

  void report(const std::vector<std::string>& lacking, HostGroup hosts) {
    std::ranges::sort(hosts, naturally_before, &Host::name);
    std::vector<LinkEnd> ends;
    std::vector<std::string> names, leaves;
    for (const Host* host : hosts) {
      ends.push_back(check_.node_at(host->adapters.front().port.node));
      names.push_back(to_string(LinkEnd{host->name}));
    }
    for (const std::string& name : lacking) {
      for (const auto& place : places_for(*hosts.front(), name))
        leaves.push_back(to_string(check_.node_at(place.first)));
    }
    std::ranges::sort(leaves, naturally_before);
    leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());
    const bool is_one = hosts.size() == 1;
    Finding& finding =
        check_.report(Kind::missing_adapter, is_one ? names.front() : count_of(hosts.size(), "host"), std::move(ends),
                      fmt::format("{} {} not in the fabric, where {} like {} have {} adapters", some_of(lacking),
                                  lacking.size() == 1 ? "is" : "are", count_of(family_.whole.size(), "host"),
                                  is_one ? "it" : "them", family_.whole.front()->adapters.size()),
                      leaves.empty() && !is_one
                          ? "no host on their leaves has it: see whether the leaf of that rail has power and uplinks"
                          : "see with ibstat on the host that the adapter is there, then reseat its cable");
    finding.reach = hosts.size();
    if (!is_one) finding.details.push_back(join(names, ", "));
    if (!leaves.empty()) finding.details.push_back("neighbouring hosts have it on " + some_of(std::move(leaves)));
  }

  FabricCheck& check_;
  const BlindSpots& blind_;
  const Family& family_;
  std::map<NodeIndex, HostGroup> whole_at_;  // by leaf
};

}  // namespace

void check_hosts(FabricCheck& check) {
  if (check.criteria.baseline) return;
  const Hosts& hosts = check.hosts();
  if (std::ranges::all_of(hosts.all, [](const Host& host) { return host.adapters.size() == 1; })) return;
  const BlindSpots blind(check);
  for (const auto& [outfit, family] : find_families(check.graph, hosts)) {
    if (outfit.size() == 1 || family.whole.empty()) continue;
    const Rails rails(family);
    for (const Host* host : family.whole) report_astray(check, rails, *host, true);
    for (const Host* host : family.incomplete) report_astray(check, rails, *host, false);
    if (!family.incomplete.empty()) ShortageFinder(check, blind, family).run();
  }
}

}  // namespace ibx::check
