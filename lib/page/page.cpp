#include "page/page.h"

#include <algorithm>

#include "base/text.h"
#include "check/punch_list.h"
#include "check/verdict_output.h"
#include "model/naming/host_list.h"
#include "page/assets.h"
#include "page/map_json.h"
#include "page/template.h"
#include "page/timeline.h"

namespace ibx::page {
namespace {

using check::Severity;

std::string capitalized(std::string_view name) {
  std::string words(name);
  std::ranges::replace(words, '_', ' ');
  if (!words.empty()) words[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(words[0])));
  return words;
}

void add_finding(Fields& entry, const check::Finding& finding, size_t fabric, size_t number) {
  const std::vector<std::string> hosts = finding.hosts();
  entry.set("id", fmt::format("finding-{}-{}", fabric, number))
      .set("severity", to_string(severity_of(finding.kind)))
      .set("kind", to_string(finding.kind))
      .set("subject", finding.subject_text())
      .set("problem", finding.problem)
      .set("hosts", to_host_list(hosts))
      .set("host count", capitalized(count_of(hosts.size(), "host")))
      .set("advice", finding.advice);
  for (const std::string& detail : finding.details) entry.add("details").set("text", detail);
}

// What a verdict says nothing about, because the run did not ask for it.
std::string not_asked_of(const check::Evidence& evidence) {
  std::vector<std::string> topics;
  if (evidence.expected.comparisons().empty() && evidence.criteria.baselines.empty())
    topics.emplace_back("changes (--baseline)");
  if (evidence.run.earlier == nullptr) topics.emplace_back("load (--interval)");
  if (evidence.run.routes == nullptr) topics.emplace_back("routes (--routes)");
  if (!evidence.criteria.hardware_limits) topics.emplace_back("optics (--cables)");
  return join(topics, ", ");
}

void add_punch_list(Fields& fabric, const check::Evidence& evidence, const check::Verdict& verdict) {
  const bool has_plan = std::ranges::any_of(evidence.expected.comparisons(), &check::CablingDifferences::is_plan);
  if (!has_plan && evidence.criteria.baselines.empty()) return;
  const std::vector<check::PunchItem> items = punch_list_of(evidence, verdict);
  fabric.set("punch list", items.empty() ? "Nothing to do was found." : count_of(items.size(), "job") + ", by switch.");
  Fields* group = nullptr;
  std::string last_switch;
  for (const check::PunchItem& item : items) {
    const std::string name = item.at.is_unknown() ? "The fabric" : to_string(item.at.node());
    if (std::exchange(last_switch, name) != name) group = &fabric.add("punch switches").set("name", name);
    group->add("jobs")
        .set("port", item.at.port.value_or(0) == 0 ? "" : std::to_string(item.at.port.value_or(0)))
        .set("action", to_string(item.action))
        .set("instruction", item.instruction);
  }
}

void add_map(Fields& fabric, const FabricPart& part, const check::Evidence& evidence) {
  Output text;
  JsonWriter json(text);
  write_map_json(json, map_of(evidence, part.verdict, part.unlimited), evidence);
  fabric.set_json("map", text.text());
}

void add_fabric(Fields& fabric, const FabricPart& part, size_t number) {
  const check::Verdict& verdict = part.verdict;
  fabric.set("number", std::to_string(number)).set("via", part.snapshot.via).set("summary", summary_text(verdict));
  size_t next = 0;
  for (const check::Finding& finding : verdict.findings) add_finding(fabric.add("findings"), finding, number, next++);
  for (const check::Finding& finding : verdict.ignored) add_finding(fabric.add("ignored"), finding, number, next++);
  fabric.set("ignored count", count_of(verdict.ignored.size(), "known fault"));
  if (verdict.findings.empty())
    fabric.set("no findings", verdict.unchecked.empty() ? "None." : "None in what was checked.");
  if (verdict.master_sm) fabric.set("master", to_string(*verdict.master_sm));
  if (part.evidence == nullptr) return;
  add_map(fabric, part, *part.evidence);
  add_punch_list(fabric, *part.evidence, verdict);
}

struct Totals {
  std::array<size_t, 3> findings{};  // by severity
  size_t gaps = 0, ignored = 0, switches = 0, adapters = 0, cables = 0;
  std::set<std::string> hurt_hosts;

  void add(const FabricPart& part) {
    for (const check::Finding& finding : part.verdict.findings) {
      ++findings.at(raw(severity_of(finding.kind)));
      if (severity_of(finding.kind) == Severity::notice) continue;
      for (std::string& host : finding.hosts()) hurt_hosts.insert(std::move(host));
    }
    gaps += part.verdict.unchecked.size();
    ignored += part.verdict.ignored.size();
    if (part.evidence == nullptr) return;
    const Cables& all = part.evidence->cables;
    cables += all.external_count();
    for (NodeIndex index = 0; index < part.evidence->graph.size(); ++index) {
      if (all.first_chip(index) != index || all.is_inside_a_switch(index)) continue;
      ++(part.evidence->is_switch(index) ? switches : adapters);
    }
  }

  // A class for the style sheet, and the answer to "is it well?".
  [[nodiscard]] std::pair<std::string_view, std::string_view> verdict() const {
    if (findings[raw(Severity::error)] != 0) return {"error", "Faults found"};
    if (findings[raw(Severity::warning)] != 0) return {"warning", "Needs attention"};
    if (cables == 0 && gaps != 0) return {"unchecked", "Not checked"};
    if (gaps != 0) return {"unchecked", "No faults found, but not all was checked"};
    if (findings[raw(Severity::notice)] != 0) return {"notice", "No faults, but something to note"};
    return {"fine", ignored == 0 ? "Healthy" : "No new findings"};
  }
};

void add_counts(Fields& top, const Totals& totals) {
  const auto add = [&top](std::string_view state, size_t count, std::string_view one, std::string_view several) {
    top.add("counts")
        .set("state", count == 0 ? "zero" : state)
        .set("count", std::to_string(count))
        .set("noun", count == 1 ? one : several);
  };
  add("error", totals.findings[raw(Severity::error)], "error", "errors");
  add("warning", totals.findings[raw(Severity::warning)], "warning", "warnings");
  add("notice", totals.findings[raw(Severity::notice)], "notice", "notices");
  add("unchecked", totals.gaps, "not checked", "not checked");
  add("hosts", totals.hurt_hosts.size(), "host affected", "hosts affected");
  top.set("size", fmt::format("{}, {}, {}", count_of(totals.switches, "switch", "switches"),
                              count_of(totals.adapters, "adapter"), count_of(totals.cables, "cable")));
}

std::string baselines_of(const Page& page) {
  std::vector<std::string> names = page.baselines;
  const auto is_accepted = [](const FabricPart& part) {
    return part.evidence != nullptr && !part.evidence->run.accepted.empty();
  };
  if (std::ranges::any_of(page.fabrics, is_accepted)) names.emplace_back("the accepted fabric");
  return join(names, ", ");
}

void add_gaps(Fields& top, const Page& page) {
  constexpr size_t most_gaps_unfolded = 5;
  size_t count = 0;
  const auto add = [&](const std::string& text) {
    top.add(++count <= most_gaps_unfolded ? "gaps" : "more gaps").set("text", text);
  };
  for (const std::string& via : page.missed_ports) add(fmt::format("the fabric on {}: it could not be opened", via));
  for (const FabricPart& part : page.fabrics) {
    const std::string where = page.fabrics.size() > 1 ? fmt::format("on {}, ", part.snapshot.via) : "";
    for (const check::Gap& gap : part.verdict.unchecked) add(where + gap.message);
  }
  if (count > most_gaps_unfolded) top.set("more gaps count", std::to_string(count - most_gaps_unfolded));
}

}  // namespace

std::vector<std::string> write_page(Output& out, const Page& page) {
  Fields top;
  Totals totals{.gaps = page.missed_ports.size()};
  std::vector<std::string> names, warnings;
  std::optional<WallTime> time;
  for (const FabricPart& part : page.fabrics) {
    Fields& fabric = top.add("fabrics");
    add_fabric(fabric, part, names.size());
    if (page.state_folder)
      std::ranges::move(add_timeline(fabric, *page.state_folder, part.snapshot), back_inserter(warnings));
    if (page.fabrics.size() > 1) fabric.set("one of several", "yes");
    if (part.evidence != nullptr) top.set("not asked", not_asked_of(*part.evidence));
    names.push_back(part.snapshot.via);
    totals.add(part);
    time = std::max(time, part.snapshot.time);
  }
  const auto [state, verdict] = totals.verdict();
  const bool is_simulated =
      std::ranges::any_of(names, [](const auto& via) { return via == "sim" || via.starts_with("sim:"); });
  top.set("state", state)
      .set("verdict", verdict)
      .set("names", join(names, ", ") + (is_simulated ? " (simulated)" : ""))
      .set("time", time ? "Read " + to_string(*time) : "The file does not say when it was read")
      .set("limit", page.limit)
      .set("baselines", baselines_of(page))
      .set("written", to_string(page.written))
      .set("version", IBX_VERSION)
      .set_source("style", assets::css)
      .set_source("script", assets::js);
  add_counts(top, totals);
  add_gaps(top, page);
  top.fill(out, assets::html);
  return warnings;
}

}  // namespace ibx::page
