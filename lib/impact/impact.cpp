#include "impact/impact.h"

#include <algorithm>

#include "base/sorted.h"
#include "base/text.h"
#include "model/naming/host_name.h"
#include "model/tiers.h"
#include "report/failures.h"
#include "routing/path.h"

namespace ibx::impact {
namespace {

using HostNames = std::vector<std::string>;

HostNames in_order(const std::set<std::string>& names) {
  HostNames sorted(names.begin(), names.end());
  std::ranges::sort(sorted, naturally_before);
  return sorted;
}

// Both ends of each link, and every port of each node.
std::set<PortRef> ports_taken_by(const Graph& graph, const Loss& loss) {
  std::set<PortRef> ports;
  const auto add = [&](PortRef end) { ports.insert({end, graph.port(end).peer.value_or(end)}); };
  std::ranges::for_each(loss.links, add);
  for (const NodeIndex node : loss.nodes) {
    for (unsigned number = 1; number <= graph.node(node).port_count(); ++number) {
      add({node, static_cast<PortNumber>(number)});
    }
  }
  return ports;
}

std::set<PortRef> trunks_among(const Graph& graph, std::set<PortRef> ports) {
  std::erase_if(ports, [&graph](PortRef end) {
    const std::optional<PortRef> peer = graph.port(end).peer;
    return !peer || !graph.node(end.node).is_switch() || !graph.node(peer->node).is_switch();
  });
  return ports;
}

// The links that are up and carry no traffic, such as those in Init. Before a subnet manager has run, that would be all
// of them, and then each counts as the link that it will be.
std::set<PortRef> idle_ports_of(const Graph& graph) {
  std::set<PortRef> idle;
  bool has_active = false;
  for (const auto& [a, b] : graph.links()) {
    const bool is_idle = routing::passes_only_smps(graph.port(a)) || routing::passes_only_smps(graph.port(b));
    if (is_idle) idle.insert({a, b});
    has_active = has_active || !is_idle;
  }
  return has_active ? idle : std::set<PortRef>();
}

// The rate of some links, which is unknown if that of any is.
struct Capacity {
  double bits_per_second = 0;
  bool is_known = true;

  void add(LinkRate rate) {
    is_known = is_known && rate.known();
    if (rate.known()) bits_per_second += rate.data_bits_per_second();
  }
  [[nodiscard]] std::optional<double> share_of(const Capacity& other) const {
    if (!is_known || !other.is_known || other.bits_per_second == 0) return std::nullopt;
    return bits_per_second / other.bits_per_second;
  }
};

class Assessment {
 public:
  Assessment(const check::Layout& layout, const Outage& outage)
      : layout_(layout), outage_(outage), impact_{.places = outage.places, .unknown = outage.unknown} {}

  Impact run(std::span<const SlurmJob> jobs) {
    find_lost_ports();
    look_behind_silent_ports();
    sort_hosts();
    count_uplinks();
    find_managers();
    find_routes_and_jobs(jobs);
    return std::move(impact_);
  }

 private:
  void find_lost_ports() {
    lost_ = unusable_ = sorted(cut_off_by(graph_, outage_.loss));
    if (idle_.empty()) return;
    // An idle link is no way round the outage, but what it has cut off already is not the outage's doing.
    Loss with_idle{.links = {idle_.begin(), idle_.end()}};
    const std::vector<PortRef> already = sorted(cut_off_by(graph_, with_idle));
    with_idle.nodes = outage_.loss.nodes;
    std::ranges::copy(outage_.loss.links, back_inserter(with_idle.links));
    unusable_ = sorted(cut_off_by(graph_, with_idle));
    std::ranges::set_difference(unusable_, already, back_inserter(lost_));
    lost_ = sorted(std::move(lost_));
  }

  static std::vector<PortRef> sorted(std::vector<PortRef> ports) {
    sort_unique(ports);
    return ports;
  }

  [[nodiscard]] bool is_lost(PortRef port) const { return std::ranges::binary_search(lost_, graph_.end_port(port)); }
  [[nodiscard]] std::string host_at(PortRef port) const {
    const Host* host = layout_.hosts.of(port.node);
    return host != nullptr && !host->is_localhost() ? host->name : "";
  }

  void look_behind_silent_ports() {
    std::set<PortRef> told;
    std::vector<check::Place> unknown;
    for (const Failure& failure : layout_.snapshot.topology.failures) {
      const PortRef port = failure.behind.value_or(failure.at());
      if ((!failure.behind && !failure.node) || port.port == 0 || port.port > graph_.node(port.node).port_count())
        continue;
      if (!layout_.is_blind(port) || (!taken_.contains(port) && !is_lost(port)) || !told.insert(port).second) continue;
      const std::string host = silent_host_of(layout_, failure);
      if (host.empty()) {
        unknown.emplace_back(check::AtPort{layout_.end_at(port)});
      } else {
        hurt_.insert(host);
      }
    }
    if (!unknown.empty())
      impact_.unknown.push_back("could not tell who is behind " + to_string(std::span<const check::Place>(unknown)));
  }

  void sort_hosts() {
    std::set<std::string> working;
    for (const PortRef port : graph_.end_ports()) {
      const Node& node = graph_.node(port.node);
      if (node.is_switch() || !has_cable(port)) continue;
      if (layout_.cables.is_inside_a_switch(port.node)) continue;
      const std::string host = host_at(port);
      if (!std::ranges::binary_search(unusable_, port)) working.insert(host);
      if (!is_lost(port)) continue;
      if (host.empty()) {
        impact_.unnamed.push_back(layout_.end_at(port));
      } else {
        hurt_.insert(host);
      }
    }
    for (std::string& host : in_order(hurt_)) {
      HostNames& list = working.contains(host) ? impact_.lose_rail : impact_.cut_off;
      list.push_back(std::move(host));
    }
  }

  [[nodiscard]] bool has_cable(PortRef end) const {
    return std::ranges::any_of(graph_.node(end.node).planes(end.port), [&](PortNumber plane) {
      return graph_.port({end.node, plane}).peer.has_value();
    });
  }

  [[nodiscard]] Uplinks uplinks_of(NodeIndex node) const {
    const unsigned tier = layout_.tiers[node];
    struct Direction {
      Capacity now, left;
    } up, down;
    std::set<const Cable*> uplinks_now, uplinks_left;
    for (const NodeIndex chip : layout_.cables.chips_of(node)) {
      for (const Port& port : graph_.node(chip).ports) {
        if (!port.peer || idle_.contains(*port.peer)) continue;
        const Cable* cable = layout_.cables.at(*port.peer);
        if (cable->is_internal || layout_.cables.first_chip(port.peer->node) == node) continue;
        const bool is_up = layout_.is_switch(port.peer->node) && (tier == 1 || layout_.tiers[port.peer->node] > tier);
        const LinkRate rate = graph_.rate(*port.peer);
        Direction& direction = is_up ? up : down;
        direction.now.add(rate);
        if (is_up) uplinks_now.insert(cable);
        if (taken_.contains(*port.peer)) continue;
        direction.left.add(rate);
        if (is_up) uplinks_left.insert(cable);
      }
    }
    return {layout_.node_at(node).node(), uplinks_now.size(), uplinks_left.size(), up.now.share_of(down.now),
            up.left.share_of(uplinks_left.empty() ? down.now : down.left)};
  }

  void count_uplinks() {
    std::set<NodeIndex> touched;
    for (const PortRef port : taken_) touched.insert(layout_.cables.first_chip(port.node));
    for (NodeIndex node = 0; node < graph_.size(); ++node) {
      if (!layout_.is_switch(node) || layout_.cables.first_chip(node) != node) continue;
      if (layout_.tiers[node] == 1) {
        impact_.leaves.push_back(uplinks_of(node));
      } else if (touched.contains(node) && !is_lost({node, 0})) {
        if (Uplinks uplinks = uplinks_of(node); uplinks.left < uplinks.now)
          impact_.upper_switches.push_back(std::move(uplinks));
      }
    }
    for (std::vector<Uplinks>* list : {&impact_.leaves, &impact_.upper_switches}) {
      std::ranges::stable_sort(*list, naturally_before, [](const Uplinks& one) { return one.at.name.value_or(""); });
    }
  }

  // Where they were not asked, their ports still announce them.
  [[nodiscard]] std::optional<std::vector<Manager>> known_managers() const {
    if (layout_.snapshot.managers) return layout_.snapshot.managers->all;
    std::vector<Manager> announced;
    for (const PortRef end : graph_.end_ports()) {
      if (graph_.node(end.node).announces_sm(end.port)) announced.push_back({end});
    }
    if (announced.empty() && layout_.snapshot.topology.is_dump()) return std::nullopt;
    return announced;
  }

  void find_managers() {
    const auto managers = known_managers();
    if (!managers) return;
    impact_.managers_left = 0;
    for (const Manager& manager : *managers) {
      const auto state = manager.info ? std::optional(manager.info->get(SmInfo::state)) : std::nullopt;
      if (manager.port && is_lost(*manager.port)) {
        impact_.lost_managers.push_back({static_cast<const LinkEnd&>(layout_.end_at(*manager.port)), state});
      } else if (state != SmState::not_active && (manager.info || !layout_.snapshot.managers)) {
        ++*impact_.managers_left;
      }
    }
  }

  // The ports that talk to each other: each rail by itself, if all these hosts have the same adapters.
  [[nodiscard]] std::vector<std::vector<PortRef>> rails_of(std::span<const Host* const> hosts) const {
    const bool are_alike = std::ranges::all_of(hosts, [&hosts](const Host* host) {
      return std::ranges::equal(host->adapters, hosts.front()->adapters, {}, &HostAdapter::name, &HostAdapter::name);
    });
    std::vector<std::vector<PortRef>> rails(are_alike ? hosts.front()->adapters.size() : 1);
    for (const Host* host : hosts) {
      for (size_t rail = 0; rail < host->adapters.size(); ++rail) {
        const NodeIndex node = host->adapters[rail].port.node;
        for (unsigned number = 1; number <= graph_.node(node).port_count(); ++number) {
          rails[are_alike ? rail : 0].push_back({node, static_cast<PortNumber>(number)});
        }
      }
    }
    return rails;
  }

  // Gives the job of each rail that it adds to `rails`.
  std::vector<size_t> add_rails(std::span<const SlurmJob> jobs, std::vector<std::vector<PortRef>>& rails) const {
    std::unordered_multimap<std::string, const Host*> by_key;
    for (const Host& host : layout_.hosts.all()) by_key.emplace(host_key(host.name), &host);
    std::vector<size_t> job_of_rail;
    for (size_t job = 0; job < jobs.size(); ++job) {
      std::vector<const Host*> hosts;
      for (const std::string& key : jobs[job].hosts) {
        for (auto [one, end] = by_key.equal_range(key); one != end; ++one) hosts.push_back(one->second);
      }
      if (hosts.size() > 1) std::ranges::move(rails_of(hosts), back_inserter(rails));
      job_of_rail.resize(rails.size(), job);
    }
    return job_of_rail;
  }

  [[nodiscard]] HostNames hosts_at(std::span<const PortRef> ports) const {
    std::set<std::string> names;
    for (const PortRef port : ports) names.insert(host_at(port));
    names.erase("");
    return in_order(names);
  }

  void find_routes_and_jobs(std::span<const SlurmJob> jobs) {
    std::vector<bool> crosses(jobs.size());
    if (const std::set<PortRef> trunks = trunks_among(graph_, taken_); !trunks.empty()) {
      std::vector<std::vector<PortRef>> rails;
      const std::vector<size_t> job_of_rail = add_rails(jobs, rails);
      const routing::Crossing found = routing::find_crossing(layout_.snapshot, trunks, unusable_, rails);
      impact_.routes = {found.basis, found.routes, found.all_routes, hosts_at(found.sources),
                        hosts_at(found.destinations)};
      for (size_t rail = 0; rail < rails.size(); ++rail) {
        if (found.in_group[rail]) crosses[job_of_rail[rail]] = true;
      }
    }
    std::unordered_map<std::string, std::string> cut_off, lose_rail;  // by key
    for (const std::string& host : impact_.cut_off) cut_off[host_key(host)] = host;
    for (const std::string& host : impact_.lose_rail) lose_rail[host_key(host)] = host;
    for (size_t job = 0; job < jobs.size(); ++job) {
      TouchedJob touched{.id = jobs[job].id, .user = jobs[job].user, .crosses = crosses[job]};
      for (const std::string& key : jobs[job].hosts) {
        if (cut_off.contains(key)) {
          touched.cut_off.push_back(cut_off[key]);
        } else if (lose_rail.contains(key)) {
          touched.lose_rail.push_back(lose_rail[key]);
        }
      }
      if (touched.crosses || !touched.cut_off.empty() || !touched.lose_rail.empty())
        impact_.jobs.push_back(std::move(touched));
    }
  }

  const check::Layout& layout_;
  const Graph& graph_ = layout_.graph;
  const Outage& outage_;
  const std::set<PortRef> taken_ = ports_taken_by(graph_, outage_.loss), idle_ = idle_ports_of(graph_);
  std::vector<PortRef> lost_;      // the end ports that the outage cuts off, in order
  std::vector<PortRef> unusable_;  // those, and the ones that are cut off already
  std::set<std::string> hurt_ = outage_.hurt_hosts;
  Impact impact_;
};

}  // namespace

// A switch's name can look like a host's, but only an adapter's ends in the name of a device.
std::string silent_host_of(const check::Layout& layout, const Failure& failure) {
  if (!failure.far_end) return "";
  const LinkEnd end = end_of(*failure.far_end, layout.names);
  const std::string name = end.name.value_or("");
  return layout.absent_end(end, is_adapter_device_name(name.substr(name.rfind(' ') + 1))).host;
}

bool takes_trunks(const Graph& graph, const Loss& loss) {
  return !trunks_among(graph, ports_taken_by(graph, loss)).empty();
}

Impact assess(const check::Layout& layout, const Outage& outage, std::span<const SlurmJob> jobs) {
  return Assessment(layout, outage).run(jobs);
}

}  // namespace ibx::impact
