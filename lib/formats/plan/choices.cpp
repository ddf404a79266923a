#include "formats/plan/choices.h"

#include <algorithm>

#include "base/text.h"
#include "formats/plan/workbook.h"
#include "model/baseline.h"

namespace ibx {
namespace {

// Finds columns by title, number or letter, and never gives the same column twice.
class ColumnFinder {
 public:
  explicit ColumnFinder(std::span<const std::string> titles) : titles_(titles) {}

  std::optional<size_t> take(std::string_view item) {
    const auto column = find(item);
    if (!column || is_taken(*column)) return std::nullopt;
    taken_.push_back(*column);
    return column;
  }

 private:
  [[nodiscard]] bool is_taken(size_t column) const { return std::ranges::find(taken_, column) != taken_.end(); }

  [[nodiscard]] std::optional<size_t> find(std::string_view item) const {
    if (const auto number = parse_number<uint16_t>(item, 10)) {
      return *number == 0 ? std::nullopt : std::optional<size_t>(*number - 1);
    }
    for (size_t column = 0; column < titles_.size(); ++column) {
      std::string_view title = titles_[column];
      if (column == 0 && title.starts_with('#')) title.remove_prefix(1);
      if (!is_taken(column) && name_key(title) == name_key(item)) return column;
    }
    // At most two letters name a column. A longer word in capitals, such as HCA, can only be a title.
    return item.size() <= 2 ? column_of_letters(item) : std::nullopt;
  }

  std::span<const std::string> titles_;
  std::vector<size_t> taken_;
};

}  // namespace

Result<ColumnChoice> ColumnChoice::parse(std::string_view text) {
  ColumnChoice choice;
  choice.text_ = text;
  for (const std::string_view item : split(text, ',')) choice.items_.emplace_back(trim(item));
  const auto is_nothing = [](const std::string& item) { return item.empty() || item == "0"; };
  if (choice.items_.size() < 4 || choice.items_.size() > 5 || std::ranges::any_of(choice.items_, is_nothing)) {
    return usage_error("'{}' is not NODE,PORT,NODE,PORT[,RATE], each a column's title, letter or number from 1", text);
  }
  return choice;
}

std::optional<PlanColumns> ColumnChoice::under(std::span<const std::string> titles) const {
  ColumnFinder finder(titles);
  PlanColumns columns;
  for (size_t side = 0; side < columns.ends.size(); ++side) {
    const std::string_view item = items_[2 * side];
    std::optional<size_t> node = finder.take(item), adapter;
    if (const size_t plus = item.find('+'); !node && plus != std::string_view::npos) {
      node = finder.take(trim(item.substr(0, plus)));
      adapter = finder.take(trim(item.substr(plus + 1)));
      if (!adapter) return std::nullopt;
    }
    const auto port = finder.take(items_[2 * side + 1]);
    if (!node || !port) return std::nullopt;
    columns.ends[side] = {*node, *port, adapter};
  }
  find_rate_column(columns, titles);
  if (items_.size() == 4) return columns;
  columns.rate = finder.take(items_[4]);
  return columns.rate ? std::optional(columns) : std::nullopt;
}

}  // namespace ibx
