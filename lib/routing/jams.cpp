#include "routing/jams.h"

#include <algorithm>
#include <array>
#include <map>

#include "model/cables.h"
#include "model/tiers.h"

namespace ibx::routing {
namespace {

// Waiting that is spread over parallel trunks can be slight on each. It is followed if nothing else explains a stall.
constexpr double worth_following_from = 0.01;
// An output that is not saturated can explain an input that is stalled up to so many times as long.
constexpr double most_amplified = 4;

class JamSearch {
 public:
  JamSearch(const Graph& graph, std::span<const PortDelta> deltas) : graph_(graph) {
    for (const PortDelta& delta : deltas) {
      if (!graph.node(delta.port.node).is_linked(delta.port.port) || is_inside_chassis(graph, delta.port)) continue;
      const PortUse use = use_of(graph, delta);
      if (use.load < full_from && use.least_stalled < worth_following_from) continue;
      busy_at_[delta.port.node].push_back(ports_.size());
      ports_.push_back({delta.port, use});
    }
  }

  std::vector<Jam> run() {
    for (size_t port = 0; port < ports_.size(); ++port) {
      if (is_stalled(ports_[port].use) && !is_full(port)) reach(port);
    }
    while (!pending_.empty()) {
      const size_t port = pending_.back();
      pending_.pop_back();
      follow(port);
    }
    choose_full_roots();
    std::ranges::stable_sort(roots_, std::greater(), &Found::worst);
    std::vector<Jam> jams;
    for (const Found& root : roots_) jams.push_back(jam_of(root, jams.size() < Jam::most_followed));
    add_rootless(jams);
    return jams;
  }

 private:
  using Ports = std::vector<size_t>;  // places in `ports_`
  struct Busy {
    PortRef at;
    PortUse use;
    bool is_reached = false, leads_on = false;
    Ports inputs;  // the stalled ports that may be waiting for this one
  };
  struct Found {
    Jam::Root root;
    Ports ports;
    double worst = 0;
  };

  [[nodiscard]] bool leads_to_switch(size_t port) const {
    const std::optional<PortRef> peer = graph_.port(ports_[port].at).peer;
    return peer && graph_.node(peer->node).is_switch();
  }

  // A trunk that is nearly full and stalled for the rest of the time may be so because of what lies beyond it.
  [[nodiscard]] bool is_full(size_t port) const {
    return ports_[port].use.load >= full_from && !(is_stalled(ports_[port].use) && leads_to_switch(port));
  }

  void reach(size_t port) {
    if (!std::exchange(ports_[port].is_reached, true)) pending_.push_back(port);
  }

  void join(size_t input, const Ports& outputs) {
    for (const size_t output : outputs) {
      ports_[input].leads_on = true;
      ports_[output].inputs.push_back(input);
      if (!is_full(output)) reach(output);
    }
  }

  // The busy ports by which packets from this one can leave the next switch. They do not turn back, and in a tree they
  // do not climb again.
  [[nodiscard]] Ports outputs_after(PortRef input) const {
    Ports outputs;
    for (const PortNumber plane : graph_.node(input.node).planes(input.port)) {
      const std::optional<PortRef> entry = graph_.port({input.node, plane}).peer;
      const auto busy = entry ? busy_at_.find(entry->node) : busy_at_.end();
      if (busy == busy_at_.end()) continue;
      const bool descends = tiers_[input.node] > tiers_[entry->node];
      for (const size_t output : busy->second) {
        const std::optional<PortRef> next = graph_.port(ports_[output].at).peer;
        if (next && (next->node == input.node || (descends && tiers_[next->node] > tiers_[entry->node]))) continue;
        outputs.push_back(output);
      }
    }
    return outputs;
  }

  void follow(size_t input) {
    if (!graph_.port(ports_[input].at).peer) return;
    if (!leads_to_switch(input)) return add_root(Jam::Root::slow_host, {input}, ports_[input].use.least_stalled);
    Ports stalled, full, slight;
    double explained = 0;
    for (const size_t output : outputs_after(ports_[input].at)) {
      const PortUse& use = ports_[output].use;
      if (is_full(output)) {
        full.push_back(output);
      } else if (is_stalled(use)) {
        stalled.push_back(output);
        explained += use.load.value_or(0) + use.least_stalled >= full_from ? 1 : most_amplified * use.least_stalled;
      } else if (leads_to_switch(output)) {
        slight.push_back(output);
      }
    }
    join(input, stalled);
    // A link may be full and hold up nobody, so it is blamed only for what stalled ones do not explain.
    if (explained >= ports_[input].use.least_stalled) return;
    if (!full.empty()) {
      before_full_.emplace_back(input, std::move(full));
    } else if (stalled.empty() && ports_[input].use.load >= full_from) {
      add_root(Jam::Root::full_trunk, {input}, ports_[input].use.least_stalled);
    } else if (stalled.empty()) {
      join(input, slight);
    }
  }

  // Picks the roots among full outputs, beginning with the inputs that have the fewest. If one of an input's outputs is
  // a root already, its other outputs are not blamed.
  void choose_full_roots() {
    std::ranges::stable_sort(before_full_, {}, [](const auto& one) { return one.second.size(); });
    for (auto& [input, outputs] : before_full_) {
      const auto is_unblamed = [this](size_t output) { return ports_[output].inputs.empty(); };
      if (!std::ranges::all_of(outputs, is_unblamed)) std::erase_if(outputs, is_unblamed);
      join(input, outputs);
      const bool to_hosts = std::ranges::none_of(outputs, [this](size_t output) { return leads_to_switch(output); });
      add_root(to_hosts ? Jam::Root::many_to_one : Jam::Root::full_trunk, outputs, ports_[input].use.least_stalled);
    }
  }

  // The planes of a cable are one root.
  void add_root(Jam::Root kind, const Ports& ports, double stalled) {
    const auto socket_of = [this](size_t port) {
      return std::pair(guid_of_whole(graph_.node(ports_[port].at.node)), ports_[port].at.port);
    };
    const auto known = root_at_.find(socket_of(ports.front()));
    const size_t place = known != root_at_.end() ? known->second : roots_.size();
    if (place == roots_.size()) roots_.push_back({kind});
    Found& root = roots_[place];
    root.worst = std::max(root.worst, stalled);
    for (const size_t port : ports) {
      const bool is_its_own = root_at_.try_emplace(socket_of(port), place).first->second == place;
      if (is_its_own && std::ranges::count(root.ports, port) == 0) root.ports.push_back(port);
    }
  }

  // These ports, and all stalled ports that wait for them directly or through others.
  [[nodiscard]] Ports upstream_of(Ports ports) const {
    std::vector<bool> is_seen(ports_.size());
    for (const size_t port : ports) is_seen[port] = true;
    for (size_t next = 0; next < ports.size(); ++next) {
      for (const size_t input : ports_[ports[next]].inputs) {
        if (is_seen[input]) continue;
        is_seen[input] = true;
        ports.push_back(input);
      }
    }
    std::ranges::sort(ports);
    return ports;
  }

  [[nodiscard]] Jam jam_of(const Found& found, bool with_lists) const {
    Jam jam{.root = found.root, .use = ports_[found.ports.front()].use, .worst = found.worst};
    for (const size_t port : found.ports) jam.ports.push_back(ports_[port].at);
    for (const size_t port : with_lists ? upstream_of(found.ports) : Ports()) {
      if (!graph_.node(ports_[port].at.node).is_switch()) {
        jam.held_back.push_back(ports_[port].at);
      } else if (found.root == Jam::Root::not_found || std::ranges::count(found.ports, port) == 0) {
        jam.trunks.push_back(ports_[port].at);
      }
    }
    return jam;
  }

  void add_rootless(std::vector<Jam>& jams) const {
    Ports roots;
    for (const Found& root : roots_) std::ranges::copy(root.ports, back_inserter(roots));
    const Ports explained = upstream_of(std::move(roots));
    Ports all, last;
    double worst = 0;
    for (size_t port = 0; port < ports_.size(); ++port) {
      if (!ports_[port].is_reached || std::ranges::binary_search(explained, port)) continue;
      all.push_back(port);
      if (!ports_[port].leads_on) last.push_back(port);
      worst = std::max(worst, ports_[port].use.least_stalled);
    }
    if (worst < stalled_from) return;
    const bool is_circle = last.empty();
    if (is_circle)
      std::ranges::copy_if(all, back_inserter(last), [this](size_t port) { return !ports_[port].inputs.empty(); });
    std::ranges::stable_sort(last, std::greater(), [this](size_t port) { return ports_[port].use.least_stalled; });
    jams.push_back(jam_of({Jam::Root::not_found, std::move(last), worst}, true));
    jams.back().is_circle = is_circle;
  }

  const Graph& graph_;
  const std::vector<unsigned> tiers_ = find_tiers(graph_);
  std::vector<Busy> ports_;  // those that are full or wait, in order
  std::map<NodeIndex, Ports> busy_at_;
  Ports pending_;
  std::vector<std::pair<size_t, Ports>> before_full_;
  std::vector<Found> roots_;
  std::map<std::pair<Guid, PortNumber>, size_t> root_at_;
};

}  // namespace

std::string_view to_string(Jam::Root root) {
  constexpr auto names = std::to_array<std::string_view>({"slow_host", "many_to_one", "full_trunk", "not_found"});
  return names.at(raw(root));
}

std::string_view describe(Jam::Root root) {
  constexpr auto phrases = std::to_array<std::string_view>(
      {"the host takes data slowly", "many send to one host", "the trunk is full", "no root found"});
  return phrases.at(raw(root));
}

bool is_stalled(const PortUse& use) { return use.least_stalled >= stalled_from; }

std::vector<Jam> find_jams(const Graph& graph, std::span<const PortDelta> deltas) {
  const auto stalls = [&graph](const PortDelta& delta) {
    return delta.gained[Counter::xmit_wait] != 0 && is_stalled(use_of(graph, delta));
  };
  return std::ranges::any_of(deltas, stalls) ? JamSearch(graph, deltas).run() : std::vector<Jam>();
}

}  // namespace ibx::routing
