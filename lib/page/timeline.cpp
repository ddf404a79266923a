#include "page/timeline.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <map>

#include "base/text.h"
#include "history/fall_tally.h"
#include "history/record.h"

namespace ibx::page {
namespace {

using history::Period;

constexpr size_t most_lanes = 40, most_flapping_links = 10;
// Bars that are closer cannot be told apart, and a link that flaps all week must not fill the page with them.
constexpr Duration least_gap_between_bars = std::chrono::minutes(30);

struct Lane {
  check::Kind kind;
  std::string subject, problem;  // the problem of its latest event
  size_t events = 0;
  bool is_open = false;
  std::vector<Period> bars;
};

std::string place_in(Period window, Period span) {
  const auto percent_at = [&window](WallTime time) {
    const Duration offset = std::clamp(time, window.since, window.until) - window.since;
    return 100 * to_seconds(offset) / to_seconds(window.until - window.since);
  };
  return fmt::format("left:{:.2f}%;width:{:.2f}%", percent_at(span.since),
                     percent_at(span.until) - percent_at(span.since));
}

void add_bar(Fields& lane, Period window, Period bar, std::string_view note = {}) {
  const std::string until = bar.until == bar.since ? "" : " to " + to_string(bar.until);
  lane.add("bars").set("place", place_in(window, bar)).set("when", to_string(bar.since) + until + std::string(note));
}

void add_days(Fields& fabric, Period window) {
  for (WallTime begin = window.since; begin < window.until;) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(begin);
    std::tm day{};
    localtime_r(&seconds, &day);
    std::array<char, 16> name{};
    std::strftime(name.data(), name.size(), "%a %d", &day);
    std::tm midnight{.tm_mday = day.tm_mday + 1, .tm_mon = day.tm_mon, .tm_year = day.tm_year, .tm_isdst = -1};
    // Where the clocks skip midnight, mktime() may give the hour before it.
    const WallTime end = std::max<WallTime>(std::chrono::system_clock::from_time_t(std::mktime(&midnight)),
                                            begin + std::chrono::seconds(1));
    fabric.add("days").set("place", place_in(window, {begin, end})).set("name", name.data());
    begin = end;
  }
}

void add_unwatched(Fields& fabric, const history::Record& record, Period window) {
  if (record.unwatched().empty()) return;
  Fields& lane = fabric.add("lanes").set("state", "unchecked").set("kind", "unwatched");
  lane.set("subject", "Not watched").set("summary", "nothing is known of these times");
  for (const history::Unwatched& gap : record.unwatched()) {
    const Period bar{std::max(gap.began.value_or(window.since), window.since), gap.ended.value_or(window.until)};
    add_bar(lane, window, bar, ": " + gap.reason);
  }
}

// The worst first, and of those the latest.
void add_lanes(Fields& fabric, std::vector<const Lane*> lanes, Period window) {
  std::ranges::stable_sort(lanes, [](const Lane* a, const Lane* b) {
    if (severity_of(a->kind) != severity_of(b->kind)) return severity_of(a->kind) < severity_of(b->kind);
    return a->bars.back().until > b->bars.back().until;
  });
  if (lanes.size() > most_lanes) {
    fabric.set("more lanes", fmt::format("{} more had events", count_of(lanes.size() - most_lanes, "place")));
    lanes.resize(most_lanes);
  }
  for (const Lane* lane : lanes) {
    const std::string times = lane->events > 1 ? fmt::format("; {} times", lane->events) : "";
    Fields& entry = fabric.add("lanes").set("state", to_string(severity_of(lane->kind)));
    entry.set("kind", to_string(lane->kind)).set("subject", lane->subject);
    entry.set("summary", lane->problem + times + (lane->is_open ? "; not seen to end" : ""));
    for (const Period bar : lane->bars) add_bar(entry, window, bar);
  }
}

void add_flaps(Fields& fabric, std::span<const check::PastFalls> ranked) {
  for (const check::PastFalls& link : ranked.first(std::min(ranked.size(), most_flapping_links))) {
    fabric.add("flaps")
        .set("link", to_string(check::Place(link.cable)))
        .set("count", std::to_string(link.count))
        .set("size", fmt::format("width:{}%", 100 * link.count / ranked.front().count))
        .set("last", to_string(link.last));
  }
}

void add_record(Fields& fabric, history::Record& record, Period window) {
  std::map<std::pair<check::Kind, std::string>, Lane> lanes;
  history::FallTally tally;
  size_t events = 0;
  record.for_each([&](const history::Event& event) {
    ++events;
    tally.add(event);
    const check::Finding& finding = event.finding;
    const std::string subject = finding.subject_text();
    Lane& lane = lanes.try_emplace({finding.kind, subject}, Lane{finding.kind, subject}).first->second;
    lane.problem = finding.problem;
    lane.is_open = !event.ended;
    ++lane.events;
    const Period bar{event.began, event.ended.value_or(window.until)};
    if (lane.bars.empty() || bar.since - lane.bars.back().until >= least_gap_between_bars) lane.bars.push_back(bar);
    lane.bars.back().until = std::max(lane.bars.back().until, bar.until);
  });
  fabric.set("history", count_of(events, "event") + " recorded");
  add_days(fabric, window);
  add_unwatched(fabric, record, window);
  std::vector<const Lane*> all;
  all.reserve(lanes.size());
  for (const auto& [key, lane] : lanes) all.push_back(&lane);
  add_lanes(fabric, std::move(all), window);
  tally.forget_before(window.since);
  add_flaps(fabric, tally.ranked());
}

Result<std::vector<std::string>> add_week(Fields& fabric, const std::string& state_folder, const Snapshot& snapshot) {
  const std::optional<std::string> folder = IBX_TRY(history::find_record(state_folder, snapshot.graph()));
  if (!folder) return std::vector<std::string>();
  const WallTime end = snapshot.time.value_or(wall_clock());
  const Period week{end - std::chrono::weeks(1), end};
  history::Record record = IBX_TRY(history::Record::read(*folder, week));
  add_record(fabric, record, week);
  return record.warnings();
}

}  // namespace

std::vector<std::string> add_timeline(Fields& fabric, const std::string& state_folder, const Snapshot& snapshot) {
  const Result<std::vector<std::string>> added = add_week(fabric, state_folder, snapshot);
  if (!added) fabric.set("history", "could not be read");
  std::vector<std::string> warnings = added ? *added : std::vector{added.error().message};
  for (const std::string& warning : warnings) fabric.add("history warnings").set("text", warning);
  return warnings;
}

}  // namespace ibx::page
