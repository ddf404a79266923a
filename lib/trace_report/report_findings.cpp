// The verdict of a TraceReport.
#include <algorithm>

#include "base/text.h"
#include "check/evidence/evidence.h"
#include "check/partial_view.h"
#include "check/scope.h"
#include "model/analysis/memberships.h"
#include "model/naming/host_list.h"
#include "report/path_text.h"
#include "trace_report/report.h"
#include "wire/pkey.h"

namespace ibx::trace {
namespace {

using check::Kind;
using check::Topic;

// Those of `ibx check` that are about cables and nodes.
constexpr auto rules_on_routes = std::to_array<check::Rule>(
    {check::check_link_changes, check::check_answers, check::check_subnet, check::check_cabling, check::check_absences,
     check::check_rails, check::check_link_rates, check::check_counters, check::check_congestion, check::check_hardware,
     check::check_past_falls});

Kind kind_of_end(routing::PathEnd end) {
  switch (end) {
    case routing::PathEnd::loop:
      return Kind::forwarding_loop;
    case routing::PathEnd::inactive_link:
      return Kind::inactive_link;
    case routing::PathEnd::no_lid:
      return Kind::missing_lid;
    default:
      return Kind::dead_end;
  }
}

// A port in a partition other than the default one was put there on purpose.
bool is_of_a_tenant(const Snapshot& snapshot, PortRef port) {
  const PKeyTable* table = snapshot.partitions ? snapshot.partitions->find(snapshot.graph().end_port(port)) : nullptr;
  return table != nullptr && std::ranges::any_of(memberships_in(table->pkeys),
                                                 [](uint16_t pkey) { return partition_of(pkey) != default_partition; });
}

std::string_view advice_for(const Snapshot& snapshot, const TracedPath& traced) {
  if (!traced.to) return "see that the LID is right, since no port that answers has it";
  switch (traced.path.end) {
    case routing::PathEnd::no_partition:
      if (is_of_a_tenant(snapshot, traced.from) || is_of_a_tenant(snapshot, traced.path.at)) {
        return "change nothing if they belong to different tenants, whom partitions keep apart on purpose; "
               "'ibx partitions' shows who is in each";
      }
      return "neither has been given a partition of its own yet; 'ibx partitions' shows those that there are";
    case routing::PathEnd::dead_port:
      return "look at that port's cable and at the node behind it, and see that the subnet manager is sweeping";
    case routing::PathEnd::inactive_link:
    case routing::PathEnd::no_lid:
      return "see that a subnet manager is running, and read its log";
    default:
      return "have the subnet manager sweep again, and read its log; 'ibx routes' shows whom else this cuts off";
  }
}

std::string pkeys_text(const PKeyTable& table) {
  std::vector<std::string> words;
  for (const uint16_t pkey : table.pkeys) {
    if (pkey != 0) words.push_back(fmt::format("{:#06x}", pkey));
  }
  return words.empty() ? "none" : some_of(std::move(words));
}

// ": no answer", or nothing.
std::string reason_among(std::span<const Failure> failures, NodeIndex node) {
  const auto found = std::ranges::find_if(failures, [node](const Failure& failure) {
    return failure.node == node || failure.kind == Failure::Kind::not_run;
  });
  return found == failures.end() ? "" : ": " + found->reason;
}

}  // namespace

TraceReport::TraceReport(const Snapshot& snapshot, Selection selection, Survey survey, const check::Criteria& criteria,
                         const check::RunFacts& run)
    : snapshot_(snapshot),
      names_(criteria.names),
      hardware_limits_(criteria.hardware_limits),
      earlier_(run.earlier),
      selection_(std::move(selection)),
      survey_(std::move(survey)),
      has_interval_(run.earlier != nullptr) {
  check::Examination examination = examine(snapshot, criteria, run, rules_on_routes);
  if (examination.evidence) {
    deltas_ = examination.evidence->counters.in_interval;
    may_hide_hosts_ = may_hide_names(examination);
    limit_to_routes(examination);
    for (const Fault& fault : survey_.faults) judge(fault, examination);
    note_unknown_ends(examination.findings);
  }
  needs_whole_fabric_ = check::needs_whole_fabric(examination);
  examination_ = std::move(examination);
}

void TraceReport::set_verdict(check::Verdict verdict) {
  verdict_ = std::move(verdict);
  finding_at_.clear();
  for (size_t place = 0; place < verdict_.findings.size(); ++place) {
    for (const check::PlaceEnd* end : verdict_.findings[place].ends()) {
      if (const auto port = end->ref()) finding_at_.try_emplace(*port, place);
    }
  }
}

void TraceReport::limit_to_routes(check::Examination& examination) {
  const check::Evidence& evidence = *examination.evidence;
  check::Scope scope(evidence);
  for (const PortRef port : survey_.crossed_ports(evidence.graph)) scope.add_cable(port);
  std::set<std::string> host_names;
  for (const SelectedHost& host : selection_.hosts) {
    for (const RouteEnd& end : host) {
      if (!end.port) continue;
      if (end.is_of_named_host) {
        scope.add_node(end.port->node);
        host_names.insert(evidence.node_at(end.port->node).host);
      } else {
        scope.add_cable(*end.port);
      }
    }
  }
  host_names.erase("");
  std::vector<check::Finding>& found = examination.findings.found;
  // The adapters that the chosen hosts should have, and do not.
  for (const check::Finding& finding : found) {
    std::vector<const check::PlaceEnd*> ends = finding.ends();
    for (const check::PlaceEnd& end : finding.cuts_off) ends.push_back(&end);
    for (const check::PlaceEnd* end : ends) {
      if (!end->index && host_names.contains(end->host)) scope.add_absent(*end);
    }
  }
  add_what_is_absent(examination.findings, scope);
  if (!selection_.misses.empty() || !selection_.gaps.empty()) scope.add_unknown();
  std::erase_if(found, [](const check::Finding& one) { return severity_of(one.kind) == check::Severity::notice; });
  scope.limit(examination);
}

// The hosts that were asked for and only a baseline knows, and the cables that the routes' switches had between them.
void TraceReport::add_what_is_absent(const check::Findings& findings, check::Scope& scope) {
  std::set<std::string> names(selection_.gaps.begin(), selection_.gaps.end());
  for (const Selection::Miss& miss : selection_.misses) {
    for (const std::string_view item : split_host_list(miss.word)) {
      for (std::string& name : expand_ranges(item).value_or(std::vector<std::string>())) names.insert(std::move(name));
    }
  }
  const std::vector<PortRef> crossed = survey_.crossed_ports(snapshot_.graph());
  const auto is_on_routes = [&](const check::PlaceEnd& end) {
    return end.ref() && std::ranges::binary_search(crossed, *end.index, {}, &PortRef::node);
  };
  const auto add_if_named = [&](const check::PlaceEnd& end) {
    if (end.index || (!names.contains(end.host) && !names.contains(end.name.value_or("")))) return;
    scope.add_absent(end);
    may_hide_hosts_ = true;
  };
  for (const check::Finding& finding : findings.found) {
    for (const check::PlaceEnd* end : finding.ends()) add_if_named(*end);
    std::ranges::for_each(finding.cuts_off, add_if_named);
    if (finding.kind != Kind::missing_link) continue;
    for (const check::Place& place : finding.places) {
      const auto* cable = std::get_if<check::AtCable>(&place);
      if (cable != nullptr && is_on_routes(cable->a) && is_on_routes(cable->b)) scope.add_cable(cable->a.ref().value());
    }
  }
}

std::string TraceReport::why_it_ends(const TracedPath& traced) const {
  const Graph& graph = snapshot_.graph();
  const Tables& tables = snapshot_.tables.value();
  const routing::Path& path = traced.path;
  if (path.end == routing::PathEnd::no_partition) {
    const PKeyTable& own = *snapshot_.partitions.value().find(traced.from);
    const PKeyTable& far = *snapshot_.partitions.value().find(graph.end_port(path.at));
    if (const auto partition = routing::common_partition(own.pkeys, far.pkeys)) {
      return fmt::format(
          "both are limited members of partition {:#06x}, and have no other in common with a full member", *partition);
    }
    return fmt::format("no partition in common: the sender has {}, and the receiver {}", pkeys_text(own),
                       pkeys_text(far));
  }
  const std::string text = routing::describe_end(ends_, tables, path, traced.lid);
  return path.end == routing::PathEnd::unread_table ? text + reason_among(tables.failures, path.at.node) : text;
}

void TraceReport::judge(const Fault& fault, check::Examination& examination) const {
  check::Findings& findings = examination.findings;
  const TracedPath& traced = fault.example;
  const LinkEnd from = end_at(traced.from), to = destination_of(traced);
  std::string routes =
      fmt::format("from {} to {}", to_string(from), traced.to ? to_string(to) : fmt::format("LID {}", raw(traced.lid)));
  if (fault.routes > 1) routes += fmt::format(" (and {} more)", fault.routes - 1);
  if (traced.path.is_unknown()) {
    return findings.unchecked(Topic::routes, fmt::format("the route {}: {}", routes, why_it_ends(traced)));
  }
  const Kind kind = kind_of_end(traced.path.end);
  const auto explains_it = [&](const check::Finding& known) {
    const auto is_there = [&](const check::PlaceEnd* end) { return end->ref() == traced.path.at; };
    const bool is_about_link =
        traced.path.end == routing::PathEnd::dead_port || (known.kind == kind && kind != Kind::dead_end);
    return is_about_link && std::ranges::any_of(known.ends(), is_there);
  };
  if (std::ranges::any_of(findings.found, explains_it)) return;
  const auto place_at = [&](PortRef port) { return check::AtPort{examination.evidence->end_at(port)}; };
  check::Finding finding{.kind = kind,
                         .places = {place_at(traced.path.at)},
                         .problem = fmt::format("the route {} ends here: {}", routes, why_it_ends(traced)),
                         .advice = std::string(advice_for(snapshot_, traced)),
                         .weight = fault.routes};
  if (traced.path.end == routing::PathEnd::no_partition) {
    finding.places = {place_at(traced.from), place_at(traced.to.value_or(traced.path.at))};
    finding.problem = fmt::format("the route {} carries nothing: {}", routes, why_it_ends(traced));
  }
  findings.add(std::move(finding));
}

void TraceReport::note_unknown_ends(check::Findings& findings) const {
  std::vector<check::Gap>& gaps = findings.gaps;
  for (const Selection::Miss& miss : selection_.misses) {
    gaps.push_back({Topic::hosts, fmt::format("'{}' in this fabric: {}", miss.word, miss.error.message)});
  }
  if (!selection_.gaps.empty()) {
    gaps.push_back({Topic::hosts, some_of(selection_.gaps) + ": no node here has such a name"});
  }
  if (!snapshot_.partitions) gaps.push_back({Topic::partitions, "partitions: the file has no P_Key tables"});
  for (const SelectedHost& host : selection_.hosts) {
    for (const RouteEnd& end : host) {
      if (!end.port) {
        gaps.push_back({Topic::routes, fmt::format("the way back from LID {}: no known port has it", raw(end.lid))});
      } else if (snapshot_.partitions && snapshot_.partitions->find(*end.port) == nullptr) {
        const std::string reason = reason_among(snapshot_.partitions->failures, end.port->node);
        gaps.push_back(
            {Topic::partitions, fmt::format("the partitions of {}{}", to_string(end_at(*end.port)),
                                            reason.empty() ? ": only the subnet manager knows of it" : reason)});
      }
    }
  }
}

}  // namespace ibx::trace
