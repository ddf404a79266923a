#include "check/punch_list.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "check/evidence/evidence.h"
#include "formats/csv.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

using Action = PunchItem::Action;

// The baselines' differences know where each cable belongs, and the verdict which of them are in scope and not ignored.
class PunchList {
 public:
  PunchList(const Evidence& evidence, const Verdict& verdict) : evidence_(evidence), verdict_(verdict) {
    for (const Finding& finding : verdict.findings) {
      for (const PlaceEnd* end : finding.ends()) findings_at_.emplace(to_string(*end), &finding);
    }
  }

  std::vector<PunchItem> take() {
    for (const CablingDifferences& differences : evidence_.expected.comparisons()) {
      for (const CablingDifferences::Moves& moves : differences.moves) {
        for (const CablingDifferences::Move& move : moves) add_move(move);
      }
      for (const AtCable& cable : differences.missing_cables) {
        if (claim(Kind::missing_link, cable.a)) add_missing(Kind::missing_link, cable, "");
      }
      for (const CablingDifferences::AbsentNode& absent : differences.absent_nodes) add_absent(absent);
    }
    for (const Finding& finding : verdict_.findings) {
      if (!listed_.contains(&finding)) add_other(finding);
    }
    std::ranges::stable_sort(items_, [](const PunchItem& a, const PunchItem& b) {
      const std::string first = to_string(a.at.node()), second = to_string(b.at.node());
      return first != second ? naturally_before(first, second) : a.at.port < b.at.port;
    });
    return std::move(items_);
  }

 private:
  // Whether the verdict has a finding of this kind at this end. That finding then needs no item of its own.
  bool claim(Kind kind, const PlaceEnd& end) {
    const auto [first, last] = findings_at_.equal_range(to_string(end));
    for (auto entry = first; entry != last; ++entry) {
      const Finding& finding = *entry->second;
      if (finding.kind == kind) listed_.insert(&finding);
      if (finding.kind == kind || std::ranges::count(finding.also, kind) != 0) return true;
    }
    return false;
  }

  void add_move(const CablingDifferences::Move& move) {
    const AtCable now = evidence_.cable_at(move.kept);
    if (!claim(Kind::moved_link, now.a)) return;
    const PlaceEnd kept = evidence_.end_at(move.kept);
    const auto closeness = [&kept](const PlaceEnd& end) {
      const bool is_same_host = !end.host.empty() && end.host == kept.host;
      return std::tuple(end.ref() == kept.ref(), end.index == kept.index, is_same_host);
    };
    const AtCable& planned = move.planned;
    const PlaceEnd& target = closeness(planned.a) >= closeness(planned.b) ? planned.b : planned.a;
    items_.push_back({Action::move, Kind::moved_link, now.a, now.b, planned,
                      fmt::format("move the plug in {} to {}; its other end stays in {}",
                                  to_string(evidence_.far_end(move.kept)), to_string(target), to_string(kept))});
  }

  void add_missing(Kind kind, const AtCable& cable, std::string_view note) {
    const auto is_disabled = [this](const PlaceEnd& end) {
      const auto port = end.ref();
      return port && evidence_.is_disabled(*port);
    };
    items_.push_back({Action::connect,
                      kind,
                      cable.a,
                      {},
                      cable,
                      fmt::format("connect {} to {}, or reseat that cable{}{}", to_string(cable.a), to_string(cable.b),
                                  note, is_disabled(cable.a) || is_disabled(cable.b) ? "; the port is disabled" : "")});
  }

  // The cables of an absent switch are listed under it, and not one under each of its neighbours.
  void add_absent(const CablingDifferences::AbsentNode& absent) {
    const std::string note = fmt::format("; {} is not in the fabric and may be off", to_string(absent.node));
    const bool is_switch = std::ranges::any_of(absent.cables, [this](const AtCable& cable) {
      const auto port = cable.a.ref();
      return port && (!evidence_.is_switch(port->node) || evidence_.roles.tier_behind(*port).value_or(0) != 0);
    });
    for (const AtCable& cable : absent.cables) {
      if (!claim(Kind::missing_node, cable.a)) continue;
      add_missing(Kind::missing_node, is_switch ? AtCable{cable.b, cable.a} : cable, note);
    }
  }

  void add_other(const Finding& finding) {
    PunchItem item{finding.kind == Kind::new_link ? Action::unplug : Action::inspect, finding.kind};
    if (const auto ends = finding.ends(); !ends.empty()) {
      item.at = *ends.front();
      if (const auto port = item.at.ref()) item.far = evidence_.far_end(*port);
    }
    item.instruction = fmt::format("{}; {}", finding.message(), finding.advice);
    items_.push_back(std::move(item));
  }

  const Evidence& evidence_;
  const Verdict& verdict_;
  std::multimap<std::string, const Finding*> findings_at_;  // by end, in words, since a plan's may have only a name
  std::set<const Finding*> listed_;
  std::vector<PunchItem> items_;
};

constexpr auto punch_columns =
    std::to_array<std::string_view>({"Fabric", "Switch", "Port", "Node", "Node port", "Planned switch", "Planned port",
                                     "Planned node", "Planned node port", "Action", "Finding", "What to do"});

void add_cells(std::vector<std::string>& row, const PlaceEnd& end) {
  std::string name = end.short_name.value_or(end.name.value_or(""));
  if (end.guid && (name.empty() || end.shares_name)) name = trim(name + " " + to_string(*end.guid));
  row.push_back(name);
  row.push_back(end.port.value_or(0) == 0 ? "" : std::to_string(end.port.value_or(0)));
}

}  // namespace

std::string_view to_string(PunchItem::Action action) {
  constexpr std::array<std::string_view, 4> names{"move", "connect", "unplug", "inspect"};
  return names.at(raw(action));
}

std::vector<PunchItem> punch_list_of(const Evidence& evidence, const Verdict& verdict) {
  return PunchList(evidence, verdict).take();
}

void write_punch_heading(Output& out) {
  write_csv_row(out, std::vector<std::string>(punch_columns.begin(), punch_columns.end()));
}

void write_punch_rows(Output& out, std::string_view via, std::span<const PunchItem> items, std::span<const Gap> gaps) {
  for (const PunchItem& item : items) {
    const AtCable planned = item.planned.value_or(AtCable());
    std::vector<std::string> row{std::string(via)};
    for (const PlaceEnd* end : {&item.at, &item.far, &planned.a, &planned.b}) add_cells(row, *end);
    row.insert(row.end(), {std::string(to_string(item.action)), std::string(to_string(item.kind)), item.instruction});
    write_csv_row(out, row);
  }
  for (const Gap& gap : gaps) {
    std::vector<std::string> row{std::string(via)};
    row.resize(punch_columns.size() - 3);
    row.insert(row.end(), {"unchecked", std::string(to_string(gap.topic)), "could not check " + gap.message});
    write_csv_row(out, row);
  }
}

}  // namespace ibx::check
