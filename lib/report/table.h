#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/styled_text.h"

namespace ibx {

enum class Align : uint8_t { left, right };

struct TableColumn {
  std::string_view title;
  Align align = Align::left;
  size_t width = 0;  // in displayed characters, which a longer cell overflows; 0 fits the title and the rows added
  size_t gap = 2;    // blanks between it and the column before

  struct Padding {
    size_t before, after;
  };
  [[nodiscard]] Padding padding_for(size_t cell_width) const;
};

struct TableCell {
  std::string text;            // control characters are masked
  Style style = Style::plain;  // shows only in colour, so the text must carry the mark too
};

// Columns of text under a line of titles. A row has a cell for each column.
class TextTable {
 public:
  using Row = std::vector<TableCell>;

  TextTable(Output& out, std::vector<TableColumn> columns) : out_(out), paint_(out), columns_(std::move(columns)) {}

  void add(Row row) { rows_.push_back(std::move(row)); }
  // Settles the widths, and prints the titles and the rows added.
  void print();
  // After print(), for rows that come one by one.
  void print_row(std::span<const TableCell> row);

 private:
  Output& out_;
  Painter paint_;
  std::vector<TableColumn> columns_;
  std::vector<Row> rows_;
};

}  // namespace ibx
