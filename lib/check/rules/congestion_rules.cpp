// Where stalled ports lead, and which ports do not tell whether they are stalled.
#include "check/rules/congestion_rules.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/naming/host_list.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

using routing::Jam;

std::string jam_use_text(const PortUse& use) {
  const std::string load = use.load ? fmt::format("load {}, ", share_text(*use.load)) : "";
  if (use.stalled) return fmt::format("{}stalled {} of the time", load, share_text(*use.stalled));
  if (!use.waits_per_second) return load + "PortXmitWait not known";
  return fmt::format("{}PortXmitWait {}", load, waiting_text(std::nullopt, use.waits_per_second));
}

std::string jam_problem(const Jam& jam) {
  if (jam.root == Jam::Root::not_found) {
    return fmt::format("congestion, no root found: {} ({})",
                       jam.is_circle ? "these ports wait for each other" : "nothing beyond is stalled or full",
                       jam_use_text(jam.use));
  }
  return fmt::format("congestion: {} ({})",
                     jam.ports.size() == 1 ? describe(jam.root) : "these links are full, and one or more is the root",
                     jam_use_text(jam.use));
}

std::string jam_advice(const Evidence& evidence, const Jam& jam) {
  switch (jam.root) {
    case Jam::Root::slow_host:
      return "look at that host's PCIe link, memory and load; 'ibx host' there checks the first";
    case Jam::Root::many_to_one:
      return "spread the traffic over more hosts, or see whether this link is slower than those of its senders";
    case Jam::Root::full_trunk:
      return fmt::format("see that no trunk there is down, narrow or slow, and with {} that the routes are even",
                         evidence.commands.ibx("routes"));
    case Jam::Root::not_found:
      break;
  }
  return jam.is_circle ? "look for a credit loop with " + evidence.commands.ibx("routes")
                       : "try a shorter --interval: in bursts, a root is full for only a part of the time";
}

void add_held_back(const Evidence& evidence, const Jam& jam, Finding& finding) {
  std::set<std::string> hosts;
  for (const PortRef port : jam.held_back) {
    const PlaceEnd& end = finding.held_back.emplace_back(evidence.end_at(port));
    hosts.insert(end.host.empty() ? to_string(end) : end.host);
  }
  std::ranges::stable_sort(finding.held_back, naturally_before, &PlaceEnd::host);
  if (!hosts.empty()) {
    finding.details.push_back(fmt::format("it holds back {}, as senders or bystanders: {}",
                                          count_of(hosts.size(), "host"), to_host_list({hosts.begin(), hosts.end()})));
  }
  for (const PortRef port : jam.trunks) finding.held_back.push_back(evidence.end_at(port));
  if (!jam.trunks.empty())
    finding.details.push_back("stalled on the way: " + to_string(places_at(evidence, jam.trunks)));
}

// Adapters are left out: no tick of theirs is known, and they are never a root.
void note_unjudged_waiting(const Evidence& evidence, Findings& findings) {
  std::map<std::string_view, std::vector<PortRef>> by_reason;
  for (const PortDelta& delta : evidence.counters.in_interval) {
    const bool is_full = delta.gained.saturated().contains(Counter::xmit_wait);
    if (!is_full && delta.gained[Counter::xmit_wait] == 0) continue;
    if (!evidence.is_switch(delta.port.node) || evidence.cables.is_internal(delta.port)) continue;
    const PortUse use = use_of(evidence.graph, delta);
    if (use.has_other_tick) {
      by_reason["load and waiting add up to well over 100%, so its tick is not the one known for this model"].push_back(
          delta.port);
    } else if (!routing::is_stalled(use) && use.most_stalled >= routing::stalled_from && !use.stalled) {
      by_reason[use.waits_per_second ? "the length of this model's tick is not known"
                                     : "PortXmitWait is full or was reset"]
          .push_back(delta.port);
    }
  }
  for (const auto& [reason, ports] : by_reason) {
    const std::vector<Place> places = places_at(evidence, ports);
    findings.unchecked(Topic::counters, fmt::format("congestion at {}: {}", to_string(places), reason), places);
  }
}

}  // namespace

Finding jam_finding(const Evidence& evidence, const Jam& jam) {
  Finding finding{.kind = Kind::congestion, .problem = jam_problem(jam), .advice = jam_advice(evidence, jam)};
  finding.root = to_string(jam.root);
  finding.weight += jam.held_back.size();
  for (const PortRef port : jam.ports) {
    if (evidence.first_plane(port) != port && std::ranges::count(jam.ports, evidence.first_plane(port)) != 0) continue;
    AtCable cable{evidence.end_at(port), evidence.far_end(port)};
    // Only a host that is slow is at fault itself, and so one to drain.
    if (jam.root != Jam::Root::slow_host) cable.a.host = cable.b.host = "";
    finding.places.emplace_back(std::move(cable));
  }
  add_held_back(evidence, jam, finding);
  return finding;
}

void check_congestion(const Evidence& evidence, Findings& findings) {
  for (const Jam& jam : routing::find_jams(evidence.graph, evidence.counters.in_interval)) {
    findings.add(jam_finding(evidence, jam));
  }
  note_unjudged_waiting(evidence, findings);
}

}  // namespace ibx::check
