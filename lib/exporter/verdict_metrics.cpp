#include "exporter/verdict_metrics.h"

#include <algorithm>
#include <map>
#include <set>

#include "history/remembered.h"
#include "model/cables.h"
#include "model/naming/host_list.h"
#include "model/naming/names.h"

namespace ibx {
namespace {

using check::Kind;

// Each becomes an alert, and the worst come first.
constexpr size_t most_findings_named = 200;

MetricFamily finding_counts(const Snapshot& snapshot, const check::Verdict& verdict, const std::string& fabric) {
  std::map<Kind, uint64_t> counts;
  // A 0 for a kind that needs a baseline, an interval or tables would claim what nobody checked.
  for (uint8_t kind = 0; snapshot.counters && snapshot.managers && kind < raw(Kind::count); ++kind) {
    if (facts_of(Kind{kind}).needs == check::Needs::nothing) counts[Kind{kind}] = 0;
  }
  for (const check::Finding& finding : verdict.findings) ++counts[finding.kind];
  MetricFamily family("infiniband_exporter_findings", "What ibx check finds in the last sweep.");
  for (const auto& [kind, count] : counts) {
    family.add(fmt::format(R"({},kind="{}",severity="{}")", fabric, to_string(kind), to_string(severity_of(kind))),
               count);
  }
  return family;
}

// The GUID that names its series, which is a port's.
std::optional<Guid> port_guid_of(const Graph& graph, const LinkEnd& end) {
  const auto port = end.guid ? graph.find(*end.guid, end.port.value_or(0)) : std::nullopt;
  return port ? graph.port(*port).guid : end.guid;
}

void add_managers(std::vector<MetricFamily>& all, const Graph& graph, std::span<const check::ManagerStanding> managers,
                  const std::string& fabric) {
  MetricFamily masters("infiniband_exporter_master_sms", "Subnet managers that say that they are master.");
  MetricFamily info("infiniband_exporter_sm_info", "A subnet manager, with its state and priority.");
  masters.add(fabric,
              static_cast<uint64_t>(std::ranges::count(managers, SmState::master, &check::ManagerStanding::state)));
  std::set<std::string> series;
  for (const check::ManagerStanding& manager : managers) {
    const std::optional<Guid> guid = port_guid_of(graph, manager.at);
    series.insert(fmt::format(R"({},guid="{}",{},lid="{}",state="{}",priority="{}")", fabric,
                              guid ? to_string(*guid) : "", metric_label("node", manager.at.name.value_or("")),
                              manager.at.lid ? std::to_string(raw(*manager.at.lid)) : "", state_name(manager),
                              manager.priority ? std::to_string(*manager.priority) : ""));
  }
  for (const std::string& labels : series) info.add(labels, 1);
  all.insert(all.end(), {masters, info});
}

// One finding may stand for many links, or have a slow link folded into it, so each of its links is looked at.
MetricFamily degraded_links(const Graph& graph, const check::Verdict& verdict, const std::string& fabric) {
  const Cables cables(graph);
  std::set<std::string> series;
  for (const check::Finding& finding : verdict.findings) {
    if (!finding.rate || !finding.expected_rate) continue;
    for (const check::Place& place : finding.places) {
      const auto* ends = std::get_if<check::AtCable>(&place);
      const std::optional<PortRef> port = ends != nullptr ? ends->a.ref() : std::nullopt;
      if (!port || cables.at(*port) == nullptr) continue;
      const LinkEnd &near = ends->a, &far = ends->b;
      const LinkRate rate = rate_of(graph, *cables.at(*port));
      if (!rate.known() || (rate.lanes >= finding.expected_rate->lanes && rate.speed >= finding.expected_rate->speed))
        continue;
      series.insert(fmt::format(R"({},guid="{}",port="{}",{},{},uplink_port="{}",rate="{}",expected_rate="{}")", fabric,
                                to_string(graph.port(*port).guid), port->port,
                                metric_label("node", near.name.value_or("")),
                                metric_label("uplink", far.name.value_or("")), far.port.value_or(0),
                                to_string(*finding.rate), to_string(*finding.expected_rate)));
    }
  }
  MetricFamily family("infiniband_exporter_degraded_link_info", "A link that is narrower or slower than its like.");
  for (const std::string& labels : series) family.add(labels, 1);
  return family;
}

// Its "guid" and "port" are those of its first port on a switch, so that a rule can leave it to that port's own alert.
MetricFamily named_findings(const Graph& graph, const check::Verdict& verdict, const std::string& fabric) {
  std::set<std::string> series;
  for (const check::Finding& finding : verdict.findings) {
    if (series.size() == most_findings_named) break;
    std::optional<PortRef> port;
    for (const check::PlaceEnd* end : finding.ends()) {
      if (!port && end->index && graph.node(*end->index).is_switch()) port = end->ref();
    }
    series.insert(fmt::format(R"({},kind="{}",severity="{}",{},{},guid="{}",port="{}")", fabric,
                              to_string(finding.kind), to_string(severity_of(finding.kind)),
                              metric_label("subject", finding.subject_text()),
                              metric_label("hosts", to_host_list(finding.hosts())),
                              port ? to_string(graph.port(*port).guid) : "", port ? std::to_string(port->port) : ""));
  }
  MetricFamily family("infiniband_exporter_finding_info", "A finding of the last sweep, with its place and its hosts.");
  for (const std::string& labels : series) family.add(labels, 1);
  return family;
}

}  // namespace

MetricFamily manager_presence(const Snapshot& snapshot, const Snapshot& remembered, const NodeNameMap& names) {
  MetricFamily family("infiniband_exporter_sm_up", "0 for a subnet manager that was seen, and is now gone or silent.");
  if (!snapshot.managers || !remembered.managers) return family;
  const Graph& graph = remembered.graph();
  std::set<Guid> told;
  for (const Manager& manager : remembered.managers->all) {
    if (!manager.port || !told.insert(graph.port(*manager.port).guid).second) continue;
    const auto port = same_port(graph, *manager.port, snapshot.graph());
    const auto answers = [&port](const Manager& now) { return port && now.port == port && now.info; };
    family.add(fmt::format(R"({},guid="{}",{})", metric_label("fabric", snapshot.via),
                           to_string(graph.port(*manager.port).guid),
                           metric_label("node", name_of(graph.node(manager.port->node), names))),
               std::ranges::any_of(snapshot.managers->all, answers) ? 1 : 0);
  }
  return family;
}

std::vector<MetricFamily> verdict_metrics(const Snapshot& snapshot, const check::Criteria& criteria,
                                          const check::RunFacts& run) {
  const check::Verdict verdict = diagnose(snapshot, criteria, run);
  const std::string fabric = metric_label("fabric", snapshot.via);
  std::vector<MetricFamily> all;
  all.emplace_back("infiniband_exporter_unchecked", "Things that ibx check could not judge in the last sweep.")
      .add(fabric, verdict.unchecked.size());
  if (verdict.nodes == 0) return all;
  if (verdict.accepted) {
    all.emplace_back("infiniband_exporter_accepted_timestamp_seconds",
                     "When the fabric that it is held to was accepted.")
        .add_real(fabric, to_seconds(*verdict.accepted));
  }
  all.push_back(named_findings(snapshot.graph(), verdict, fabric));
  all.push_back(finding_counts(snapshot, verdict, fabric));
  all.push_back(degraded_links(snapshot.graph(), verdict, fabric));
  if (verdict.managers) add_managers(all, snapshot.graph(), *verdict.managers, fabric);
  return all;
}

}  // namespace ibx
