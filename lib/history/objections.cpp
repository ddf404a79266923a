#include "history/objections.h"

#include <algorithm>

#include "check/scope.h"
#include "model/naming/name_index.h"

namespace ibx::history {
namespace {

// A node is retired by its name, and a cable by those of both its ends.
bool is_retired(const check::Finding& finding, std::span<const std::string> lists) {
  if (finding.kind != check::Kind::missing_node && finding.kind != check::Kind::missing_link) return false;
  NameIndex index;
  for (const check::PlaceEnd* end : check::ends_of(finding.about())) {
    index.add(end->guid.value_or(Guid{}), end->type(), end->name, {});
  }
  return index.size() != 0 && index.select_present(lists).size() == index.size();
}

}  // namespace

check::Verdict objections_to(const Snapshot& snapshot, const AcceptedFabric& before, const check::Criteria& criteria,
                             std::span<const std::string> only) {
  std::vector<Baseline> accepted;
  if (!before.types.empty()) accepted.push_back(before.as_baseline({&snapshot, 1}, criteria.names));
  check::Examination examination = check::examine(snapshot, criteria, {.accepted = accepted});
  if (!only.empty()) {
    // A name that this fabric lacks leaves the whole of it to be judged.
    static_cast<void>(check::limit_to_names({&examination, 1}, only).has_value());
  }
  std::erase_if(examination.findings.found, [&](const check::Finding& finding) {
    return severity_of(finding.kind) != check::Severity::error || is_retired(finding, only);
  });
  // Counters are no part of what is accepted, and a file need not have managers.
  std::erase_if(examination.findings.gaps, [&](const check::Gap& gap) {
    using enum check::Topic;
    const bool is_unread = gap.topic == counters && snapshot.counters && !snapshot.counters->complete();
    return gap.topic != fabric && !is_unread && !(gap.topic == managers && snapshot.managers);
  });
  if (snapshot.is_partial())
    examination.findings.unchecked(check::Topic::fabric, "the whole fabric: only a part was read");
  return check::conclude(std::move(examination));
}

check::Verdict objections_to(const Baseline& plan) {
  check::Verdict verdict;
  for (const std::string& row : plan.unread_rows) {
    // A port's label is read whenever the fabric is.
    const bool is_labelled = std::ranges::count(plan.labelled_rows, row, &Baseline::LabelledRow::why_unread) != 0;
    if (!is_labelled) verdict.unchecked.push_back({check::Topic::baseline, row});
  }
  return verdict;
}

}  // namespace ibx::history
