#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "formats/plan/cells.h"
#include "model/baseline.h"

namespace ibx {

// Collects the rows that were skipped, for a note to the user.
class PassedOver {
 public:
  void add(size_t line, std::string_view text);
  void tell(std::vector<std::string>& notes, std::string_view table, std::string_view as) const;

 private:
  static constexpr size_t most_shown = 5;
  size_t count_ = 0;
  std::vector<std::string> shown_;
};

struct WrittenEnd {
  std::string_view node;
  WrittenPort port;
  bool counts_adapters = false;  // as in Baseline::Member
};

// Gathers the cables and spare ports of a plan, from one table or several. Errors name no line, except from finish().
class PlanBuilder {
 public:
  // `name` is the file's, with the sheet's in a workbook.
  void begin_table(std::string name);
  // Adds a note of how many cables the table had. `layout` says which columns were used.
  void end_table(std::string_view layout);

  // Two ends are a cable, and one is a spare port.
  Result<> add_row(std::span<const WrittenEnd> ends, RateFloor rate, size_t line);
  void add_unread_row(size_t line, std::string_view why);
  [[nodiscard]] std::vector<std::string>& notes() { return plan_.warnings; }

  Result<Baseline> finish();

 private:
  struct Listing {
    size_t cable, table, line;
  };
  // Of the current table.
  struct Tally {
    size_t cables = 0, spare_ports = 0;
    PassedOver second_rates;
  };

  Result<PortRef> place_of(const WrittenEnd& end);
  Result<> add_cable(Baseline::Cable cable, size_t line);
  [[nodiscard]] std::string text_of(PortRef end) const;

  Baseline plan_{.is_plan = true};
  std::vector<std::string> tables_;
  Tally tally_;
  std::unordered_map<std::string, NodeIndex> by_key_;
  std::vector<bool> is_one_node_;  // by member; false if it may be a host, whose adapters each have a port 1
  std::map<std::pair<PortRef, PortRef>, Listing> listed_;
};

// A plan with a row for every port of every node may leave a cable's second row empty. Repeats are dropped too.
void drop_used_spare_ports(Baseline& plan);

}  // namespace ibx
