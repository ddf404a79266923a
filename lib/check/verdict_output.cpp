#include "check/verdict_output.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "report/colour.h"

namespace ibx::check {
namespace {

constexpr size_t most_gaps_shown = 10;
constexpr std::array severities{Severity::error, Severity::warning, Severity::notice};

void write_finding(Output& out, const Finding& finding, const Painter& paint) {
  const Severity severity = severity_of(finding.kind);
  out.print("\n{}: {}: {}\n", paint(style_of(severity), to_string(severity)),
            paint(Style::bold, finding.subject_text()), without_controls(finding.problem));
  for (const std::string& detail : finding.details) out.print("  {}\n", without_controls(detail));
  out.print("  try: {}\n", without_controls(finding.advice));
}

void write_gaps(Output& out, std::span<const Gap> gaps, const Painter& paint) {
  if (!gaps.empty()) out.write("\n");
  for (const Gap& gap : gaps.first(std::min(gaps.size(), most_gaps_shown))) {
    out.print("{} {}\n", paint(Style::bold_warning, "could not check"), without_controls(gap.message));
  }
  if (gaps.size() > most_gaps_shown) out.print("and {} more, which --json lists\n", gaps.size() - most_gaps_shown);
}

std::string summary_of_findings(const Verdict& verdict, const Painter& paint) {
  if (verdict.findings.empty()) {
    if (verdict.unchecked.empty())
      return paint(Style::bold_good, verdict.ignored.empty() ? "healthy" : "no new findings");
    return paint(Style::bold_warning, verdict.nodes == 0 ? "not checked" : "no findings, but not all could be checked");
  }
  std::vector<std::string> counts;
  for (const Severity severity : severities) {
    const size_t count = count_findings(verdict, severity);
    if (count != 0) counts.push_back(paint(style_of(severity), count_of(count, to_string(severity))));
  }
  return join(counts, ", ") + (verdict.unchecked.empty() ? "" : "; not all could be checked");
}

std::string summary_of(const Verdict& verdict, const Painter& paint) {
  const std::string summary = summary_of_findings(verdict, paint);
  return verdict.ignored.empty() ? summary : fmt::format("{}; {} ignored", summary, verdict.ignored.size());
}

void write_evidence(JsonWriter& json, const CounterEvidence& evidence) {
  const auto object = json.object();
  ibx::write_json(json.key("at"), evidence.at);
  json.member("name", to_string(evidence.counter));
  json.member("value", evidence.value);
  json.member("threshold", evidence.threshold);
  json.member("gained", evidence.gained);
  json.member("full", evidence.is_full);
  json.member("believable", !evidence.is_unbelievable);
}

void write_finding_object(JsonWriter& json, const Finding& finding) {
  const auto object = json.object();
  write_members(json, finding);
}

void write_managers(Output& out, std::span<const ManagerStanding> managers) {
  std::vector<std::string> texts;
  for (const ManagerStanding& manager : managers) {
    const std::string standing =
        manager.priority ? fmt::format("{}, priority {}", state_name(manager), *manager.priority) : "state unknown";
    texts.push_back(fmt::format("{} ({})", to_string(manager.at), standing));
  }
  out.print("subnet managers: {}\n", without_controls(join(texts, ", ")));
}

void write_manager_object(JsonWriter& json, const ManagerStanding& manager) {
  const auto object = json.object();
  ibx::write_members(json, manager.at);
  json.member("priority", manager.priority);
  json.member("state", state_name(manager));
}

void write_gap_object(JsonWriter& json, const Gap& gap) {
  const auto object = json.object();
  json.member("what", to_string(gap.topic));
  json.member("message", "could not check " + gap.message);
}

}  // namespace

Style style_of(Severity severity) {
  if (severity == Severity::error) return Style::bad;
  return severity == Severity::warning ? Style::bold_warning : Style::bold_notice;
}

void write_members(JsonWriter& json, const Finding& finding) {
  const auto rate_text = [](std::optional<LinkRate> rate) {
    return rate ? std::optional(to_string(*rate)) : std::nullopt;
  };
  json.member("kind", to_string(finding.kind));
  json.member("severity", to_string(severity_of(finding.kind)));
  json.member("message", finding.message());
  json.list("details", finding.details);
  json.member("advice", finding.advice);
  json.list("ends", finding.ends(), [&](const LinkEnd* end) { ibx::write_json(json, *end); });
  json.list("hosts", finding.hosts());
  json.list("also", finding.also, [&](Kind kind) { json.value(to_string(kind)); });
  json.member("rate", rate_text(finding.rate));
  json.member("expected_rate", rate_text(finding.expected_rate));
  json.list("counters", finding.counters, [&](const CounterEvidence& one) { write_evidence(json, one); });
  if (finding.kind != Kind::congestion) return;
  json.member("root", finding.root);
  std::vector<std::string> held_back;
  for (const PlaceEnd& end : finding.held_back) {
    if (!end.host.empty() && (held_back.empty() || held_back.back() != end.host)) held_back.push_back(end.host);
  }
  json.list("held_back", held_back);
}

size_t count_findings(const Verdict& verdict, Severity severity) {
  return static_cast<size_t>(
      std::ranges::count(verdict.findings, severity, [](const Finding& one) { return severity_of(one.kind); }));
}

std::string summary_text(const Verdict& verdict) { return summary_of(verdict, Painter(Output())); }

RunOutcome outcome_of(std::span<const Verdict> verdicts, Severity fail_on) {
  const auto fails = [fail_on](const Finding& finding) { return severity_of(finding.kind) <= fail_on; };
  for (const Verdict& verdict : verdicts) {
    if (std::ranges::any_of(verdict.findings, fails)) return RunOutcome::findings;
  }
  return std::ranges::all_of(verdicts, [](const Verdict& one) { return one.unchecked.empty(); })
             ? RunOutcome::healthy
             : RunOutcome::incomplete;
}

std::string hosts_in_trouble(std::span<const Verdict> verdicts) {
  std::set<std::string> hosts;
  for (const Verdict& verdict : verdicts) {
    for (const Finding& finding : verdict.findings) {
      if (severity_of(finding.kind) == Severity::notice) continue;
      for (std::string& host : finding.hosts()) hosts.insert(std::move(host));
    }
  }
  return to_host_list({hosts.begin(), hosts.end()});
}

void write_text(Output& out, std::string_view via, const Verdict& verdict, bool with_counters) {
  const Painter paint(out);
  out.print("{}: {}, {}{}{}\n", paint(Style::bold, via), count_of(verdict.nodes, "node"),
            count_of(verdict.links, "link"),
            with_counters ? ", counters of " + count_of(verdict.ports_read, "port") : "",
            verdict.master_sm ? ", master SM on " + without_controls(to_string(*verdict.master_sm)) : "");
  if (verdict.managers && !verdict.managers->empty()) write_managers(out, *verdict.managers);
  if (verdict.can_accept && !verdict.accepted && verdict.findings.empty() && verdict.unchecked.empty()) {
    out.write("if this is how the fabric should be, 'ibx accept' has later checks hold it to that\n");
  }
  write_findings(out, via, verdict);
}

void write_findings(Output& out, std::string_view via, const Verdict& verdict) {
  const Painter paint(out);
  if (verdict.accepted) out.print("held to what was accepted at {}\n", ibx::to_string(*verdict.accepted));
  for (const Finding& finding : verdict.findings) write_finding(out, finding, paint);
  write_gaps(out, verdict.unchecked, paint);
  const bool is_brief = verdict.findings.empty() && verdict.unchecked.empty();
  out.print("{}{}: {}\n", is_brief ? "" : "\n", paint(Style::bold, via), summary_of(verdict, paint));
}

void write_findings(JsonWriter& json, const Verdict& verdict) {
  json.list("findings", verdict.findings, [&](const Finding& one) { write_finding_object(json, one); });
  json.list("unchecked", verdict.unchecked, [&](const Gap& one) { write_gap_object(json, one); });
}

void write_json(JsonWriter& json, const Verdict& verdict) {
  json.member("status", !verdict.findings.empty() ? "findings" : verdict.unchecked.empty() ? "healthy" : "incomplete");
  json.member("node_count", verdict.nodes);
  json.member("link_count", verdict.links);
  json.member("ports_read", verdict.ports_read);
  ibx::write_json(json.key("master_sm"), verdict.master_sm);
  if (verdict.managers) {
    json.list("managers", *verdict.managers, [&](const ManagerStanding& one) { write_manager_object(json, one); });
  } else {
    json.member("managers", std::optional<bool>());
  }
  json.member("accepted", verdict.accepted);
  write_findings(json, verdict);
  json.list("ignored", verdict.ignored, [&](const Finding& one) { write_finding_object(json, one); });
}

}  // namespace ibx::check
