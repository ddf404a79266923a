// The verdict of a Report.
#include <algorithm>

#include "base/text.h"
#include "routing/path_text.h"
#include "trace/report.h"

namespace ibx::trace {
namespace {

using check::Kind;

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

std::string_view advice_for(const TracedPath& traced) {
  if (!traced.to) return "see that the LID is right, since no port that answers has it";
  switch (traced.path.end) {
    case routing::PathEnd::no_partition:
      return "put both in one partition in the subnet manager's configuration, at least one as a full member";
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

Report::Report(const Snapshot& snapshot, Selection selection, Survey survey, const check::Criteria& criteria,
               const check::Circumstances& circumstances)
    : snapshot_(snapshot),
      names_(criteria.names),
      hardware_limits_(criteria.hardware_limits),
      earlier_(circumstances.earlier),
      selection_(std::move(selection)),
      survey_(std::move(survey)),
      has_interval_(circumstances.earlier != nullptr),
      verdict_(check::diagnose(snapshot, criteria, circumstances)) {
  if (has_interval_ && circumstances.earlier->counters && snapshot.counters) {
    deltas_ = deltas_between(*circumstances.earlier->counters, *snapshot.counters);
  }
  // With no nodes, the diagnosis has only said why it could not begin.
  if (verdict_.nodes != 0) verdict_.unchecked.clear();
  keep_findings_on_routes();
  index_findings();
  for (const Fault& fault : survey_.faults) judge(fault);
  std::ranges::stable_sort(verdict_.findings, {}, &check::Finding::kind);
  index_findings();
  note_unknown_ends();
  note_unread_counters();
  note_unread_cables();
}

std::optional<PortRef> Report::port_of(const LinkEnd& end) const {
  const std::optional<NodeIndex> node = end.guid ? snapshot_.graph().find(*end.guid) : std::nullopt;
  return node ? std::optional(PortRef{*node, end.port.value_or(0)}) : std::nullopt;
}

void Report::keep_findings_on_routes() {
  std::set<PortRef> on_routes;  // port 0 stands for a node
  for (const PortRef port : survey_.crossed_ports(snapshot_.graph())) on_routes.insert({port, {port.node, 0}});
  std::erase_if(verdict_.findings, [&](const check::Finding& finding) {
    return severity_of(finding.kind) == check::Severity::notice ||
           std::ranges::none_of(finding.ends, [&](const LinkEnd& end) {
             const std::optional<PortRef> port = port_of(end);
             return port && on_routes.contains(*port);
           });
  });
}

void Report::index_findings() {
  finding_at_.clear();
  for (size_t place = 0; place < verdict_.findings.size(); ++place) {
    for (const LinkEnd& end : verdict_.findings[place].ends) {
      if (const std::optional<PortRef> port = port_of(end)) finding_at_.try_emplace(*port, place);
    }
  }
}

std::string Report::why_it_ends(const TracedPath& traced) const {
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

void Report::judge(const Fault& fault) {
  const TracedPath& traced = fault.example;
  const LinkEnd from = end_at(traced.from), to = destination_of(traced);
  std::string routes =
      fmt::format("from {} to {}", to_string(from), traced.to ? to_string(to) : fmt::format("LID {}", raw(traced.lid)));
  if (fault.routes > 1) routes += fmt::format(" (and {} more)", fault.routes - 1);
  if (traced.path.is_unknown()) {
    return verdict_.unchecked.push_back({"routes", fmt::format("the route {}: {}", routes, why_it_ends(traced))});
  }
  const Kind kind = kind_of_end(traced.path.end);
  const auto known = finding_at_.find(traced.path.at);
  if (known != finding_at_.end() && verdict_.findings[known->second].kind == kind && kind != Kind::dead_end) return;
  check::Finding finding{kind, "the route " + routes, why_it_ends(traced), std::string(advice_for(traced))};
  finding.ends = {end_at(traced.path.at)};
  if (traced.path.end == routing::PathEnd::no_partition) finding.ends = {from, to};
  finding.reach = fault.routes;
  verdict_.findings.push_back(std::move(finding));
}

void Report::note_unknown_ends() {
  std::vector<check::Gap>& gaps = verdict_.unchecked;
  for (const Selection::Miss& miss : selection_.misses) {
    gaps.push_back({"hosts", fmt::format("'{}' in this fabric: {}", miss.word, miss.error.message)});
  }
  if (!selection_.gaps.empty()) {
    gaps.push_back({"hosts", some_of(selection_.gaps) + ": no node here has such a name"});
  }
  if (!snapshot_.partitions) gaps.push_back({"partitions", "partitions: the file has no P_Key tables"});
  for (const Host& host : selection_.hosts) {
    for (const Terminal& end : host) {
      if (!end.port) {
        gaps.push_back({"routes", fmt::format("the way back from LID {}: no known port has it", raw(end.lid))});
      } else if (snapshot_.partitions && snapshot_.partitions->find(*end.port) == nullptr) {
        const std::string reason = reason_among(snapshot_.partitions->failures, end.port->node);
        gaps.push_back({"partitions", fmt::format("the partitions of {}{}", to_string(end_at(*end.port)),
                                                  reason.empty() ? ": only the subnet manager knows of it" : reason)});
      }
    }
  }
}

void Report::note_unread_counters() {
  std::vector<check::Gap>& gaps = verdict_.unchecked;
  const std::vector<PortRef> ports = survey_.crossed_ports(snapshot_.graph());
  if (ports.empty()) return;
  if (!snapshot_.counters) return gaps.push_back({"counters", "any counters: the file does not have them"});
  if (const Failure* why = snapshot_.counters->not_run()) {
    return gaps.push_back({"counters", "any counters: " + why->reason});
  }
  std::set<NodeIndex> told;
  for (const PortRef port : ports) {
    const PortReading* reading = reading_of(port);
    const bool is_whole = reading != nullptr && reading->counters.known().contains(Counter::symbol_errors);
    const bool has_both = is_whole && (!has_interval_ || find_delta(deltas_, reading->port) != nullptr);
    if (has_both || !told.insert(port.node).second) continue;
    gaps.push_back({"counters", fmt::format("the counters of {}{}", to_string(end_at(port).node()),
                                            is_whole ? " before the interval"
                                                     : reason_among(snapshot_.counters->failures, port.node))});
  }
}

void Report::note_unread_cables() {
  if (!hardware_limits_) return;
  std::vector<check::Gap>& gaps = verdict_.unchecked;
  const std::optional<Hardware>& hardware = snapshot_.hardware;
  if (!hardware) return gaps.push_back({"cables", "cables: the file has none; 'ibx snapshot --cables' saves them"});
  std::set<NodeIndex> told;
  for (const PortRef port : survey_.crossed_ports(snapshot_.graph())) {
    const PortHardware* read = hardware->find(port);
    if ((read != nullptr && read->errors && read->module) || !told.insert(port.node).second) continue;
    const NodeHardware* node = hardware->find(port.node);
    gaps.push_back({"cables", fmt::format("the cables of {}{}", to_string(end_at(port).node()),
                                          node != nullptr && !node->unsupported.empty()
                                              ? ": not supported: " + node->unsupported
                                              : reason_among(hardware->failures, port.node))});
  }
}

}  // namespace ibx::trace
