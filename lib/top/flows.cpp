#include "top/flows.h"

#include <algorithm>
#include <set>

#include "model/cables.h"
#include "model/naming/host_list.h"
#include "model/naming/host_name.h"
#include "model/naming/name_index.h"
#include "model/naming/repeated_names.h"
#include "report/failures.h"

namespace ibx::top {
namespace {

const PortDelta* delta_at(std::span<const PortDelta> deltas, std::optional<PortRef> port) {
  return port ? find_delta(deltas, *port) : nullptr;
}

std::optional<double> rate_of(const PortDelta* delta, Counter counter) {
  return delta != nullptr ? delta->per_second(counter) : std::nullopt;
}

// Both ends count the same bytes, so the receiver stands in for a sender that is silent, stuck or was reset.
std::optional<double> traffic_between(const PortDelta* sender, const PortDelta* receiver) {
  const std::optional<double> sent = rate_of(sender, Counter::xmit_data);
  if (sent && !sender->inexact().contains(Counter::xmit_data)) return sent;
  return std::max(sent, rate_of(receiver, Counter::rcv_data));
}

Flow::WorstCounter worst_counter(const CounterValues& totals, const PortDelta* delta) {
  const auto rank = [&](Counter counter) {
    return std::tuple((totals.saturated() | totals.unbelievable()).contains(counter),
                      delta != nullptr ? delta->gained[counter] : 0, totals[counter]);
  };
  Counter worst = *link_error_counters.begin();
  for (const Counter counter : link_error_counters) {
    if (rank(counter) > rank(worst)) worst = counter;
  }
  return {worst, totals[worst], totals.saturated().contains(worst), totals.unbelievable().contains(worst)};
}

// Every direction of every link, with only what the graph knows.
std::vector<Flow> list_flows(const Graph& graph) {
  std::vector<Flow> flows;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const PortRef here{index, static_cast<PortNumber>(number)};
      if (!node.is_linked(here.port)) continue;
      const Port& port = graph.port(here);
      const PortRef known = port.info ? here : port.peer.value_or(here);
      const std::optional<PortInfo>& info = graph.port(known).info;
      const LinkRate rate = graph.rate(here);
      const PortState state = info ? info->get(PortInfo::state) : PortState::active;
      flows.push_back({here, port.peer, rate, state});
      if (!port.peer) flows.push_back({std::nullopt, here, rate, state});
    }
  }
  return flows;
}

void add_names(Sample& sample, const Graph& graph, const NodeNameMap& names) {
  RepeatedNames repeated;
  for (const Node& node : graph.nodes()) {
    sample.whole_names.push_back(name_of(node, names));
    repeated.add(sample.names.emplace_back(short_name(sample.whole_names.back(), node.type())), node.guid());
  }
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    std::string& name = sample.names[index];
    if (!name.empty() && !repeated.contains(name)) continue;
    Lid lid{};
    for (size_t port = 0; port < node.ports.size() && lid == Lid{}; ++port)
      lid = node.lid(static_cast<PortNumber>(port));
    name += (name.empty() ? "" : " ") + (lid != Lid{} ? fmt::format("LID {}", raw(lid)) : to_string(node.guid()));
  }
}

void keep_links_of(std::vector<Flow>& flows, std::span<const NodeIndex> chosen) {
  const auto is_chosen = [&](std::optional<PortRef> end) {
    return end && std::ranges::binary_search(chosen, end->node);
  };
  std::erase_if(flows, [&](const Flow& flow) { return !is_chosen(flow.from) && !is_chosen(flow.to); });
}

void add_plane(Flow& cable, const Flow& plane) {
  for (const auto rate : {&Flow::waits_per_second, &Flow::drops_per_second, &Flow::errors_per_second}) {
    if (plane.*rate) cable.*rate = (cable.*rate).value_or(0) + *(plane.*rate);
  }
  // The traffic is unknown unless every plane's is known. A partial sum would look like a lighter load.
  const bool knows_traffic = cable.bytes_per_second && plane.bytes_per_second;
  cable.bytes_per_second =
      knows_traffic ? std::optional(*cable.bytes_per_second + *plane.bytes_per_second) : std::nullopt;
  cable.stalled = std::max(cable.stalled, plane.stalled);
  if (plane.root) cable.root = plane.root;
  cable.rate.lanes += plane.rate.lanes;
  cable.rate.speed = std::min(cable.rate.speed, plane.rate.speed);
  cable.state = std::min(cable.state, plane.state);
  cable.new_errors += plane.new_errors;
  const auto rank = [](const Flow::WorstCounter& one) {
    return std::pair(one.stuck || one.is_unbelievable, one.total);
  };
  if (rank(plane.worst) > rank(cable.worst)) cable.worst = plane.worst;
}

// Leaves one flow for each direction of a cable, under the ports of the plane that comes first.
void join_planes(std::vector<Flow>& flows, const Graph& graph) {
  const Cables cables(graph);
  std::map<std::pair<const Cable*, bool>, size_t> places;
  std::vector<Flow> joined;
  for (const Flow& flow : flows) {
    const Cable* cable = flow.from ? cables.at(*flow.from) : nullptr;
    if (cable != nullptr && cable->planes.size() > 1) {
      const bool is_from_a = std::ranges::count(cable->planes, *flow.from, &Link::a) != 0;
      if (const auto [place, is_new] = places.try_emplace({cable, is_from_a}, joined.size()); !is_new) {
        add_plane(joined[place->second], flow);
        continue;
      }
    }
    joined.push_back(flow);
  }
  flows = std::move(joined);
}

std::string held_back_text(const Sample& sample, const Graph& graph, const routing::Jam& jam,
                           const NodeNameMap& names) {
  std::set<std::string> hosts;
  for (const PortRef port : jam.held_back) {
    const auto adapter = adapter_name_of(graph.node(port.node), names);
    hosts.insert(adapter ? adapter->host : sample.names[port.node]);
  }
  return hosts.empty() ? "" : "; holds back " + to_host_list({hosts.begin(), hosts.end()});
}

void add_jams(Sample& sample, const Graph& graph, std::span<const PortDelta> deltas, const NodeNameMap& names) {
  std::map<PortRef, routing::Jam::Root> roots;
  for (const routing::Jam& jam : routing::find_jams(graph, deltas)) {
    const PortRef first = jam.ports.front();
    const std::string more = jam.ports.size() > 1 ? fmt::format(" or {} more", jam.ports.size() - 1) : "";
    sample.jams.push_back(fmt::format("{} -> {}{}: {}{}", sample.label(first), sample.label(graph.port(first).peer),
                                      more, describe(jam.root), held_back_text(sample, graph, jam, names)));
    if (jam.root == routing::Jam::Root::not_found) continue;
    for (const PortRef port : jam.ports) roots[port] = jam.root;
  }
  for (Flow& flow : sample.flows) {
    if (const auto found = flow.from ? roots.find(*flow.from) : roots.end(); found != roots.end())
      flow.root = found->second;
  }
}

}  // namespace

std::optional<double> Flow::load() const {
  if (!bytes_per_second || !rate.known()) return std::nullopt;
  // A reading is timed when it arrives, so a full link can seem a little more than full.
  return std::min(1.0, *bytes_per_second * 8 / rate.data_bits_per_second());
}

std::string_view Sample::name_at(std::optional<PortRef> end) const {
  return end ? std::string_view(names[end->node]) : "?";
}

std::string Sample::label(std::optional<PortRef> end) const {
  return end ? fmt::format("{}[{}]", names[end->node], end->port) : "?";
}

Sample Sampler::take(const Snapshot& snapshot, std::span<const PortDelta> deltas) {
  const Graph& graph = snapshot.graph();
  const CounterSweep& sweep = snapshot.counters.value();
  Sample sample{.via = snapshot.via,
                .flows = list_flows(graph),
                .problems = sweep.not_run() != nullptr ? std::vector{sweep.not_run()->reason}
                                                       : describe_failures(snapshot, names_),
                .linked_ports = sweep.linked_ports,
                .read_ports = sweep.ports.size()};
  add_names(sample, graph, names_);

  for (Flow& flow : sample.flows) {
    const PortDelta* sender = delta_at(deltas, flow.from);
    const PortDelta* receiver = delta_at(deltas, flow.to);
    // An end port counts the traffic of all its planes, so only the switch knows this link's share.
    const auto is_plane = [&](std::optional<PortRef> end) {
      return end && graph.node(end->node).planes(end->port).size() > 1;
    };
    flow.bytes_per_second =
        traffic_between(is_plane(flow.from) ? nullptr : sender, is_plane(flow.to) ? nullptr : receiver);
    flow.waits_per_second = rate_of(sender, Counter::xmit_wait);
    if (sender != nullptr) flow.stalled = stalled_share(graph, *sender);
    flow.drops_per_second = rate_of(sender, Counter::xmit_discards);
    if (const PortReading* reading = flow.to ? sweep.find(*flow.to) : nullptr) add_receiver(flow, *reading, receiver);
    if (flow.from && !graph.node(flow.from->node).is_switch()) {
      sample.host_bytes_per_second += flow.bytes_per_second.value_or(0);
    }
  }
  add_jams(sample, graph, deltas, names_);
  if (!only_.empty()) keep_links_of(sample.flows, NameIndex(graph, names_).select_present(only_));
  const auto sort_key = [&](const Flow& flow) {
    return std::tuple(!flow.from, sample.name_at(flow.from), flow.from, flow.to);
  };
  std::sort(sample.flows.begin(), sample.flows.end(),
            [&](const Flow& a, const Flow& b) { return sort_key(a) < sort_key(b); });
  join_planes(sample.flows, graph);
  return sample;
}

void Sampler::add_receiver(Flow& flow, const PortReading& reading, const PortDelta* delta) {
  const std::pair port(reading.guid, reading.port.port);
  for (const Counter counter : link_error_counters) {
    const std::optional<double> rate = rate_of(delta, counter);
    if (!rate) continue;
    flow.errors_per_second = flow.errors_per_second.value_or(0) + *rate;
    if (*rate != 0) new_errors_[port] += delta->gained[counter];
  }
  if (const auto found = new_errors_.find(port); found != new_errors_.end()) flow.new_errors = found->second;
  flow.worst = worst_counter(reading.counters, delta);
}

}  // namespace ibx::top
