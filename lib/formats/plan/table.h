#pragma once

#include <unordered_set>

#include "formats/csv.h"
#include "formats/plan/builder.h"
#include "formats/plan/choices.h"

namespace ibx {

// Tells the headings, titles, comments and cables of one table apart, and gives the cables to a builder.
class PlanTable {
 public:
  // `numbered` takes "#1" for the number of a row, and not for the start of a comment.
  PlanTable(PlanBuilder& builder, std::string name, const std::optional<ColumnChoice>& choice, bool numbered);

  // Errors name no line.
  Result<> read(const CsvRow& row);
  // Fails if there was no cable.
  Result<> finish();

  [[nodiscard]] bool has_cables() const { return has_cables_; }
  // Some row was meant as a cable, though it may have been refused.
  [[nodiscard]] bool is_meant_as_plan() const { return has_cables_ || is_meant_as_plan_; }
  [[nodiscard]] bool has_only_numbered_rows() const { return !has_cables_ && has_numbered_rows_; }

 private:
  using Cells = std::span<const std::string>;
  struct SpareRow {
    std::string node;
    WrittenEnd end;
    size_t line;
  };

  [[nodiscard]] bool is_above_table() const { return titles_.empty() && !has_cables_; }
  [[nodiscard]] std::optional<PlanColumns> columns_titled(Cells titles) const;

  bool read_comment(const CsvRow& row);
  void try_commented_heading(Cells first_row);
  bool read_heading(Cells cells);
  void use_heading(Cells titles, const PlanColumns& columns);
  void note_unclear_heading(Cells cells);
  Result<> settle_unclear_heading(Cells first_row);
  Result<> read_title(const CsvRow& row);
  void note_joined_rows(const CsvRow& row);

  Result<> read_ends(const CsvRow& row);
  void fill_ditto_marks(Cells cells);
  [[nodiscard]] bool is_spare(Cells cells, size_t side) const;
  [[nodiscard]] Result<WrittenEnd> end_in(Cells cells, const PlanColumns::EndColumns& end) const;
  [[nodiscard]] Result<RateFloor> rate_in(Cells cells) const;

  PlanBuilder& builder_;
  std::string name_;
  const std::optional<ColumnChoice>& choice_;
  bool numbered_, has_numbered_rows_ = false, has_cables_ = false, is_meant_as_plan_ = false;
  PlanColumns columns_;
  bool awaits_chosen_titles_ = false;
  std::vector<std::string> titles_, commented_heading_;
  std::vector<std::string> unclear_heading_;  // has more than two ports
  std::vector<std::string> last_row_;         // with its ditto marks filled in
  std::unordered_set<std::string> node_keys_;
  // Held back until a cable follows, since a title above a heading can look like one.
  std::vector<SpareRow> early_spares_;

  std::vector<std::string> layouts_;
  bool is_layout_told_ = false;
  PassedOver titles_passed_, comments_passed_;
};

}  // namespace ibx
