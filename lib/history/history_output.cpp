#include "history/history_output.h"

#include <algorithm>

#include "base/text.h"
#include "check/verdict_output.h"
#include "history/moment.h"
#include "report/table.h"

namespace ibx::history {
namespace {

// A sweep may be late by this much before it is worth saying that the time of an event is vague.
constexpr Duration usual_vagueness = std::chrono::minutes(1);

void for_each_in_scope(Record& record, const HistoryQuestion& question,
                       const std::function<void(const Event&)>& visit) {
  record.for_each([&](const Event& event) {
    if (question.scope == nullptr || question.scope->covers(event.finding)) visit(event);
  });
}

std::vector<check::PastFalls> ranked_in_scope(const FallTally& tally, const HistoryQuestion& question) {
  std::vector<check::PastFalls> ranked = tally.ranked();
  std::erase_if(ranked,
                [&](const auto& one) { return question.scope != nullptr && !question.scope->covers(one.cable); });
  return ranked;
}

// Cut to the window.
std::vector<Unwatched> unwatched_in(const Record& record, Period window) {
  std::vector<Unwatched> gaps;
  for (Unwatched gap : record.unwatched()) {
    gap.began = std::max(gap.began.value_or(window.since), window.since);
    if (gap.ended) gap.ended = std::min(*gap.ended, window.until);
    if (gap.began < gap.ended.value_or(WallTime::max())) gaps.push_back(std::move(gap));
  }
  return gaps;
}

// The heading has the zone.
std::string without_zone(WallTime time) {
  const std::string text = to_string(time);
  return text.substr(0, text.rfind(' '));
}

std::string course_of(const Event& event) {
  std::vector<std::string> parts;
  if (!event.began_after) {
    parts.emplace_back("there when the record began");
  } else if (event.began - *event.began_after > usual_vagueness) {
    parts.push_back("some time after " + without_zone(*event.began_after));
  }
  if (!event.ended) {
    parts.emplace_back("not seen to end");
  } else if (event.ended != event.began) {
    parts.push_back(
        fmt::format("for {}, until {}", duration_text(*event.ended - event.began), without_zone(*event.ended)));
  } else {
    parts.emplace_back("between two sweeps");
  }
  return join(parts, "; ");
}

void write_event(Output& out, const Event& event, const Painter& paint) {
  const check::Finding& finding = event.finding;
  const check::Severity severity = severity_of(finding.kind);
  out.print("{}  {}: {}: {} ({})\n", without_zone(event.began), paint(style_of(severity), to_string(severity)),
            paint(Style::bold, finding.subject_text()), without_controls(finding.problem), course_of(event));
  for (const std::string& detail : finding.details) out.print("{:23}{}\n", "", without_controls(detail));
}

void write_gap(Output& out, const Unwatched& gap, const Painter& paint) {
  const WallTime began = gap.began.value_or(WallTime());
  out.print("{}  {} {}: {}\n", without_zone(began), paint(Style::bold_warning, "not watched"),
            gap.ended ? fmt::format("for {}, until {}", duration_text(*gap.ended - began), without_zone(*gap.ended))
                      : "since then",
            without_controls(gap.reason));
}

void write_flap_table(Output& out, std::span<const check::PastFalls> ranked) {
  if (ranked.empty()) return;
  TextTable table(out, {{"FALLS", Align::right}, {"LAST"}, {"LINK"}});
  for (const check::PastFalls& one : ranked) {
    table.add({{std::to_string(one.count)}, {without_zone(one.last)}, {to_string(check::Place(one.cable))}});
  }
  table.print();
}

void write_flap_object(JsonWriter& json, const check::PastFalls& one) {
  const auto object = json.object();
  json.member("falls", one.count);
  json.member("last", one.last);
  const auto ends = json.key("ends").array();
  ibx::write_json(json, one.cable.a);
  ibx::write_json(json, one.cable.b);
}

}  // namespace

void write_text(Output& out, Record& record, const HistoryQuestion& question) {
  const Painter paint(out);
  const std::string via = paint(Style::bold, record.via());
  out.print("{}: from {} to {}\n", via, to_string(question.window.since), to_string(question.window.until));
  const std::vector<Unwatched> gaps = unwatched_in(record, question.window);
  auto gap = gaps.begin();
  size_t count = 0;
  FallTally tally;
  for_each_in_scope(record, question, [&](const Event& event) {
    if (question.ranks_flaps) return tally.add(event);
    for (; gap != gaps.end() && gap->began < event.began; ++gap) write_gap(out, *gap, paint);
    write_event(out, event, paint);
    ++count;
  });
  const std::vector<check::PastFalls> ranked = ranked_in_scope(tally, question);
  write_flap_table(out, ranked);
  for (; gap != gaps.end(); ++gap) write_gap(out, *gap, paint);

  Duration unwatched{};
  for (const Unwatched& one : gaps)
    unwatched += one.ended.value_or(question.window.until) - one.began.value_or(WallTime());
  std::string summary = count != 0 ? count_of(count, "event") : "no events";
  if (question.ranks_flaps) summary = (ranked.empty() ? "no link" : count_of(ranked.size(), "link")) + " fell";
  if (count + ranked.size() == 0 && unwatched >= question.window.until - question.window.since) {
    summary = "nothing is known, since this time was not watched";
  } else if (!gaps.empty()) {
    summary += fmt::format(" as far as is known; {} of this time was not watched", duration_text(unwatched));
  }
  out.print("{}: {}{}\n", via, summary, record.warnings().empty() ? "" : "; part of the record is damaged");
}

void write_json(JsonWriter& json, Record& record, const HistoryQuestion& question) {
  json.member("since", question.window.since);
  json.member("until", question.window.until);
  FallTally tally;
  {
    const auto events = json.key("events").array();
    for_each_in_scope(record, question, [&](const Event& event) {
      if (question.ranks_flaps) tally.add(event);
      const auto object = json.object();
      check::write_members(json, event.finding);
      json.member("began", event.began);
      json.member("began_after", event.began_after);
      json.member("ended", event.ended);
    });
  }
  if (question.ranks_flaps) {
    const auto flaps = json.key("flaps").array();
    for (const check::PastFalls& one : ranked_in_scope(tally, question)) write_flap_object(json, one);
  }
  json.member("damaged", !record.warnings().empty());
  const auto gaps = json.key("unwatched").array();
  for (const Unwatched& gap : unwatched_in(record, question.window)) {
    const auto object = json.object();
    json.member("began", gap.began);
    json.member("ended", gap.ended);
    json.member("reason", gap.reason);
  }
}

}  // namespace ibx::history
