// A verdict as jobs for an installer, in the order of switches and ports.
#pragma once

#include "check/finding.h"

namespace ibx::check {

struct Evidence;

struct PunchItem {
  enum class Action : uint8_t { move, connect, unplug, inspect };

  Action action;
  Kind kind;
  PlaceEnd at;                     // a switch's port where there is one; unknown for the fabric as a whole
  PlaceEnd far;                    // what is cabled there now, as far as that is known
  std::optional<AtCable> planned;  // for `move` and `connect`
  std::string instruction;
};

std::string_view to_string(PunchItem::Action action);

// Each cable to move, connect or unplug is an item. Every other finding is one `inspect`, so that none is lost.
std::vector<PunchItem> punch_list_of(const Evidence& evidence, const Verdict& verdict);

void write_punch_heading(Output& out);
// A row of CSV for each item, and one for each gap.
void write_punch_rows(Output& out, std::string_view via, std::span<const PunchItem> items, std::span<const Gap> gaps);

}  // namespace ibx::check
