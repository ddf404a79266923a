#include "check/verdict_output.h"
#include "trace_report/output.h"

namespace ibx::trace {
namespace {

void write_hop_members(JsonWriter& json, const HopFacts& hop) {
  ibx::write_json(json.key("from"), hop.from);
  ibx::write_json(json.key("to"), hop.to);
  json.member("rate", hop.rate.known() ? std::optional(to_string(hop.rate)) : std::nullopt);
  json.member("state", hop.state ? std::optional(to_string(*hop.state)) : std::nullopt);
  json.member("errors", hop.errors());
  json.member("wait", hop.wait);
  json.member("wait_is_full", hop.wait_is_full);
  json.member("bytes_per_second", hop.bytes_per_second);
  json.member("load", hop.load);
  json.member("new_errors", hop.new_errors);
  json.member("waits_per_second", hop.waits_per_second);
  json.member("stalled", hop.stalled);
  json.member("finding", hop.finding != nullptr ? std::optional(to_string(hop.finding->kind)) : std::nullopt);
  if (!hop.cable_ends.empty()) {
    const auto ends = json.key("cable").array();
    for (const auto& [end, port] : hop.cable_ends) {
      const auto object = json.object();
      write_members(json, end);
      write_members(json, port, port.recent.value_or(port.since_clear.value_or(ErrorRates())), port.troubles);
    }
  }
  const auto counters = json.key("counters").array();
  for (const check::CounterEvidence& one : hop.counters) {
    const auto object = json.object();
    ibx::write_json(json.key("at"), one.at);
    json.member("name", to_string(one.counter));
    json.member("value", one.value);
    json.member("gained", one.gained);
  }
}

void write_path_object(JsonWriter& json, const TraceReport& report, const TracedPath& traced) {
  const routing::Path& path = traced.path;
  const bool arrives = path.end == routing::PathEnd::delivered;
  const auto object = json.object();
  ibx::write_json(json.key("from"), report.end_at(traced.from));
  ibx::write_json(json.key("to"), report.destination_of(traced));
  json.member("delivered", path.is_unknown() ? std::nullopt : std::optional(arrives));
  json.member("end", to_string(path.end));
  ibx::write_json(json.key("ends_at"), report.end_at(path.at));
  json.member("reason", arrives ? std::nullopt : std::optional(report.why_it_ends(traced)));
  json.member("adaptive_routing", report.is_routed_adaptively(path));
  const std::vector<HopFacts> hops = report.facts_of(path);
  const std::optional<WorstHop> worst = worst_of(hops);
  const auto list = json.key("hops").array();
  for (size_t i = 0; i < hops.size(); ++i) {
    const auto hop = json.object();
    write_hop_members(json, hops[i]);
    json.member("worst", worst && worst->index == i);
  }
}

}  // namespace

void write_json(JsonWriter& json, const TraceReport& report) {
  const Survey& survey = report.survey();
  json.member("routes", survey.routes);
  json.member("delivered_routes", survey.delivered);
  json.member("cables", report.cable_count());
  json.member("paths_left_out", survey.routes - survey.paths.size());
  {
    const auto paths = json.key("paths").array();
    for (const TracedPath& traced : survey.paths) write_path_object(json, report, traced);
  }
  {
    const auto links = json.key("shared_links").array();
    for (const SharedLink& link : report.shared_links()) {
      const auto object = json.object();
      json.member("routes", link.routes);
      write_hop_members(json, report.facts_of(link.hop));
    }
  }
  {
    const auto links = json.key("troubled_links").array();
    for (const routing::Hop& hop : report.troubled_links()) {
      const auto object = json.object();
      write_hop_members(json, report.facts_of(hop));
    }
  }
  json.list("notes", report.notes());
  check::write_json(json, report.verdict());
}

}  // namespace ibx::trace
