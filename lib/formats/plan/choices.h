// The options --sheet and --columns, for a cabling plan whose layout cannot be told from the file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "formats/plan/heading.h"

namespace ibx {

// NODE,PORT,NODE,PORT[,RATE], where a node may be HOST+ADAPTER. Each is a column's title, number or letter.
class ColumnChoice {
 public:
  static Result<ColumnChoice> parse(std::string_view text);

  // A title that is there several times stands for each of its columns in turn. None if a title is not there.
  [[nodiscard]] std::optional<PlanColumns> under(std::span<const std::string> titles) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::vector<std::string> items_;
};

struct PlanChoices {
  std::vector<std::string> sheets;  // of a workbook: names, or numbers from 1
  std::optional<ColumnChoice> columns;
};

}  // namespace ibx
