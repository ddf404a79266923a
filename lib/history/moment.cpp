#include "history/moment.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <optional>

#include "base/text.h"

namespace ibx::history {
namespace {

using namespace std::chrono_literals;

constexpr Duration one_day = 24h;
// Well within what WallTime can hold.
constexpr int first_year = 1970, last_year = 2200;
constexpr double most_days_ago = 36'500;

// Lower-case text, read from the left.
class TimeText {
 public:
  explicit TimeText(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  std::string_view take_any_of(std::string_view letters, size_t most = SIZE_MAX) {
    const std::string_view run = rest_.substr(0, std::min(rest_.find_first_not_of(letters), most));
    rest_.remove_prefix(run.size());
    return run;
  }
  void skip_blanks() { take_any_of(" \t"); }
  std::string_view take_word() { return take_any_of("abcdefghijklmnopqrstuvwxyz"); }
  std::optional<int> take_number(size_t fewest_digits, size_t most_digits) {
    const std::string_view digits = take_any_of("0123456789", most_digits);
    return digits.size() >= fewest_digits ? parse_number<int>(digits, 10) : std::nullopt;
  }

 private:
  std::string_view rest_;
};

// "2h", "1h30m", "90 minutes ago"
std::optional<Moment> parse_age(TimeText text, WallTime now) {
  constexpr std::array<std::pair<std::string_view, Duration>, 6> units{
      {{"seconds", 1s}, {"minutes", 1min}, {"hours", 1h}, {"hrs", 1h}, {"days", one_day}, {"weeks", 7 * one_day}}};
  Moment moment{now, 1min};
  text.take("-");
  do {
    const std::optional<double> count = parse_decimal(text.take_any_of("0123456789."));
    text.skip_blanks();
    const std::string_view word = text.take_word();
    text.skip_blanks();
    const auto* unit = std::ranges::find_if(units, [word](const auto& one) { return one.first.starts_with(word); });
    if (!count || word.empty() || unit == units.end()) return std::nullopt;
    const std::chrono::duration<double> age = *count * unit->second;
    if (age + (now - moment.time) > most_days_ago * one_day) return std::nullopt;
    moment = {moment.time - std::chrono::round<Duration>(age), std::min(moment.length, unit->second)};
  } while (!text.take("ago") && !text.is_at_end());
  return text.is_at_end() ? std::optional(moment) : std::nullopt;
}

struct CivilTime {
  std::tm fields{};
  bool has_day = false;
  Duration fraction{}, length = one_day;
  std::optional<Duration> offset;  // from UTC
};

bool take_date(TimeText& text, CivilTime& civil) {
  TimeText rest = text;
  const auto year = rest.take_number(4, 4);
  rest.take("-");
  const auto month = rest.take_number(2, 2);
  rest.take("-");
  const auto day = rest.take_number(2, 2);
  if (!year || !month || !day || *year < first_year || *year > last_year) return false;
  if (!(std::chrono::year(*year) / *month / *day).ok()) return false;
  civil.fields.tm_year = *year - 1900;
  civil.fields.tm_mon = *month - 1;
  civil.fields.tm_mday = *day;
  text = rest;
  return true;
}

bool take_clock(TimeText& text, CivilTime& civil, bool needs_colon) {
  const auto hour = text.take_number(1, 2);
  if (!text.take(":") && needs_colon) return false;
  const auto minute = text.take_number(2, 2);
  const bool has_colon = text.take(":");
  const std::string_view digits = text.take_any_of("0123456789", 2);
  const int second = parse_number<int>(digits, 10).value_or(0);
  if (!hour || !minute || *hour > 23 || *minute > 59 || second > 60 || (has_colon && digits.size() != 2)) return false;
  civil.length = digits.empty() ? 60s : 1s;
  if (!digits.empty() && (text.take(".") || text.take(","))) {
    const double fraction = parse_decimal("0." + std::string(text.take_any_of("0123456789"))).value_or(0);
    civil.fraction = std::chrono::round<Duration>(std::chrono::duration<double>(fraction));
    civil.length = 1ms;
  }
  civil.fields.tm_hour = *hour;
  civil.fields.tm_min = *minute;
  civil.fields.tm_sec = second;
  return true;
}

bool take_zone(TimeText& text, CivilTime& civil) {
  text.skip_blanks();
  const std::string_view name = text.take_word();
  if (name == "z" || name == "utc" || name == "gmt") {
    civil.offset = 0s;
  } else if (!name.empty()) {
    // The local zone, as ibx prints it. It tells apart the hour that comes twice.
    civil.fields.tm_isdst = name == to_lower(tzname[0]) ? 0 : 1;
    return civil.fields.tm_isdst == 0 || name == to_lower(tzname[1]);
  }
  const int sign = text.take("+") ? 1 : text.take("-") ? -1 : 0;
  if (sign == 0) return true;
  const auto hours = text.take_number(1, 2);
  text.take(":");
  const auto minutes = text.is_at_end() ? 0 : text.take_number(2, 2);
  if (!hours || !minutes || *hours > 14 || *minutes > 59) return false;
  civil.offset = sign * (*hours * 1h + *minutes * 1min);
  return true;
}

// `days` after the day that it has or, if it has none, after that of `now`.
WallTime time_of(const CivilTime& civil, WallTime now, int days) {
  std::tm fields = civil.fields;
  if (!civil.has_day) {
    const std::time_t seconds = std::chrono::system_clock::to_time_t(now + civil.offset.value_or(0s));
    std::tm today{};
    (civil.offset ? gmtime_r : localtime_r)(&seconds, &today);
    std::tie(fields.tm_year, fields.tm_mon, fields.tm_mday) = std::tie(today.tm_year, today.tm_mon, today.tm_mday);
  }
  fields.tm_mday += days;
  return std::chrono::system_clock::from_time_t(civil.offset ? timegm(&fields) : mktime(&fields)) + civil.fraction -
         civil.offset.value_or(0s);
}

std::optional<Moment> parse_civil(TimeText text, WallTime now, WallTime not_before) {
  CivilTime civil;
  civil.fields.tm_isdst = -1;
  const bool is_yesterday = text.take("yesterday"), names_day = is_yesterday || text.take("today");
  civil.has_day = !names_day && take_date(text, civil);
  const bool is_clock_alone = !names_day && !civil.has_day;
  text.skip_blanks();
  if (is_clock_alone || !text.is_at_end()) {
    const bool has_t = civil.has_day && text.take("t");
    if (!take_clock(text, civil, !has_t) || !take_zone(text, civil) || !text.is_at_end()) return std::nullopt;
  }
  int days = is_yesterday || (is_clock_alone && time_of(civil, now, 0) > now) ? -1 : 0;
  if (is_clock_alone && time_of(civil, now, days) < not_before) ++days;
  const WallTime time = time_of(civil, now, days);
  // A day on which the clocks change is not 24 hours long.
  return Moment{time, civil.length == one_day ? time_of(civil, now, days + 1) - time : civil.length};
}

}  // namespace

Result<Moment> parse_moment(std::string_view text, WallTime now, WallTime not_before) {
  tzset();
  const std::string lower = to_lower(trim(text));
  if (lower == "now") return Moment{now, 1s};
  if (const auto moment = parse_age(TimeText(lower), now)) return *moment;
  if (const auto moment = parse_civil(TimeText(lower), now, not_before)) return *moment;
  return usage_error("'{}' is not a time such as 03:12, 2h, 'yesterday 22:00' or 2026-03-01T03:12:00Z", text);
}

std::string duration_text(Duration duration) {
  if (duration < 2min) return fmt::format("{} s", std::chrono::ceil<std::chrono::seconds>(duration).count());
  if (duration < 1h) return fmt::format("{} min", duration / 1min);
  if (duration < one_day) return fmt::format("{} h {} min", duration / 1h, duration % 1h / 1min);
  return fmt::format("{} d {} h", duration / one_day, duration % one_day / 1h);
}

}  // namespace ibx::history
