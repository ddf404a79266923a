// The syntax of ibdiagnet2.db_csv: tables between START_NAME and END_NAME, each with a heading.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/lines.h"

namespace ibx::db_csv {

// A column's name as it is looked up: versions differ in case and underscores, so it has neither.
std::string column_key(std::string_view name);

struct Row {
  const std::map<std::string, size_t, std::less<>>& columns;
  std::vector<std::string_view> cells;
  size_t line = 0;

  [[nodiscard]] std::optional<std::string_view> text(std::string_view key) const;
  // None for a column that is absent, N/A or -1. An error for anything else that is not a number up to `most`.
  [[nodiscard]] Result<std::optional<uint64_t>> number(std::string_view key, uint64_t most = UINT64_MAX) const;
  [[nodiscard]] Result<uint64_t> required(std::string_view key, uint64_t most = UINT64_MAX) const;
};

// The views point into the text.
class Tables {
 public:
  // Keeps the tables that are `wanted`. Refuses a file that ends inside any table.
  static Result<Tables> parse(std::string_view text, std::string_view file_name,
                              std::span<const std::string_view> wanted);

  [[nodiscard]] bool has(std::string_view name) const { return lines_.contains(name); }
  // Errors begin with "FILE:LINE: ".
  Result<> for_each_row(std::string_view name, const std::function<Result<>(const Row&)>& visit) const;

 private:
  std::string_view file_name_;
  std::map<std::string_view, std::vector<Line>> lines_;
};

}  // namespace ibx::db_csv
