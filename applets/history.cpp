#include <algorithm>

#include "applets/common/name_map_option.h"
#include "applets/common/only_option.h"
#include "base/state_folder.h"
#include "base/text.h"
#include "history/history_output.h"
#include "history/moment.h"
#include "history/record_format.h"
#include "history/recorded_nodes.h"

namespace ibx::applets::history {
namespace {

using ibx::history::EventScope;
using ibx::history::HistoryQuestion;
using ibx::history::Moment;
using ibx::history::Period;
using ibx::history::Record;

constexpr Duration default_length = std::chrono::hours(24);

struct RecordedFabric {
  std::string folder;
  Record record;
  Period window;
  EventScope scope;
};

class HistoryCommand final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.several_values("--since", "TIME", "Begin here (default: 24 hours before the end, or where the record does)",
                        since_);
    line.several_values("--until", "TIME", "End here (default: now)", until_);
    line.several_values("--at", "TIME", "Show what was wrong in that minute, second or day", at_);
    only_.declare(line, "Show, with the trunks between them,");
    line.flag("--flaps", "Rank the links by how often they fell", flaps_);
    line.flag("--json", "Print JSON", json_);
    name_map_.declare(line);
    line.example("", "Show what the exporter has seen in the last 24 hours");
    line.example("--at 03:12", "Show what was wrong at 03:12");
    line.example("--since 'yesterday 22:00' --until 06:00 --only 'gpu[01-16]'", "Show what a job had to bear");
    line.example("--flaps --since 7d", "Find the cables to replace");
    line.notes(
        "A TIME is like 03:12, 2h, 'yesterday 22:00' or 2026-03-01T03:12:00Z, and local unless it has a zone.\n"
        "The record is in /var/lib/ibx, or where IBX_STATE says.\n"
        "Exit status: 0 answered, 1 there is no record or it cannot be read, 2 usage.");
  }

  Result<Ending> run(Context& context) override {
    const Period window = IBX_TRY(chosen_window(ibx::history::as_stored(wall_clock())));
    std::vector<RecordedFabric> fabrics;
    for (const std::string& folder : IBX_TRY(ibx::history::list_records(state_folder()))) {
      Period own = window;
      const auto segments = ibx::history::segments_in(folder);
      if (since_.empty() && at_.empty() && !segments.empty() && segments.front().begins < own.until) {
        own.since = std::max(own.since, segments.front().begins);
      }
      Record record = IBX_TRY(Record::read(folder, own));
      fabrics.push_back({folder, std::move(record), own});
    }
    if (fabrics.empty()) return fail("nothing has been recorded in {}; 'ibx exporter' does that", state_folder());
    if (only_.is_given()) IBX_TRY(choose(context, fabrics));

    std::optional<FabricsDocument> document;
    if (json_) document.emplace(context.out);
    for (RecordedFabric& fabric : fabrics) {
      const HistoryQuestion question{fabric.window, only_.is_given() ? &fabric.scope : nullptr, flaps_};
      if (document) {
        write_json(document->fabric(fabric.record.via()), fabric.record, question);
      } else {
        context.out.write(&fabric == fabrics.data() ? "" : "\n");
        write_text(context.out, fabric.record, question);
      }
      for (const std::string& warning : fabric.record.warnings()) context.report(warning);
    }
    return RunOutcome::healthy;
  }

 private:
  static Result<Moment> moment_of(std::string_view option, std::span<const std::string> words, WallTime now,
                                  WallTime not_before = WallTime::min()) {
    const auto moment = ibx::history::parse_moment(join(words, " "), now, not_before);
    return moment ? moment : usage_error("{}: {}", option, moment.error().message);
  }

  [[nodiscard]] Result<Period> chosen_window(WallTime now) const {
    if (!at_.empty() && !(since_.empty() && until_.empty()))
      return usage_error("--at goes with neither --since nor --until");
    Period window;
    if (!at_.empty()) {
      const Moment at = IBX_TRY(moment_of("--at", at_, now));
      window = {at.time, at.time + at.length};
    }
    if (!since_.empty()) window.since = IBX_TRY(moment_of("--since", since_, now)).time;
    if (!until_.empty()) window.until = IBX_TRY(moment_of("--until", until_, now, window.since)).time;
    if (window.since > now) return usage_error("{} is yet to come", to_string(window.since));
    if (window.since > window.until) return usage_error("--until is before --since");
    window.until = std::min(window.until, now);
    if (window.since == WallTime::min()) window.since = window.until - default_length;
    return window;
  }

  // Leaves the fabrics that have a chosen node.
  Result<> choose(const Context& context, std::vector<RecordedFabric>& fabrics) {
    ibx::history::RecordedNodes nodes(name_map_.names(context));
    for (const RecordedFabric& fabric : fabrics)
      nodes.add_fabric(IBX_TRY(ibx::history::read_remembered(fabric.folder)));
    if (nodes.may_lack(only_.lists())) {
      for (size_t i = 0; i < fabrics.size(); ++i) nodes.add_retired(i, fabrics[i].record);
    }
    std::vector<EventScope> scopes = nodes.scopes_of(IBX_TRY(only_.select(context, nodes.index())));
    for (size_t i = 0; i < fabrics.size(); ++i) fabrics[i].scope = std::move(scopes[i]);
    std::erase_if(fabrics, [](const RecordedFabric& fabric) { return fabric.scope.is_empty(); });
    return {};
  }

  std::vector<std::string> since_, until_, at_;
  OnlyOption only_;
  bool flaps_ = false, json_ = false;
  NameMapOption name_map_;
};

}  // namespace

extern const Applet applet{"history",
                           "",
                           "Say what happened to a fabric, and when",
                           plain_statuses,
                           make_command<HistoryCommand>,
                           Links::none,
                           HelpGroup::inventory};

}  // namespace ibx::applets::history
