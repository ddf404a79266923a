#include "report/table.h"

#include <algorithm>

#include "base/text.h"

namespace ibx {

TableColumn::Padding TableColumn::padding_for(size_t cell_width) const {
  const size_t spare = width - std::min(width, cell_width);
  return align == Align::right ? Padding{spare, 0} : Padding{0, spare};
}

void TextTable::print() {
  Row titles;
  for (size_t i = 0; i < columns_.size(); ++i) {
    TableColumn& column = columns_[i];
    titles.push_back({std::string(column.title)});
    if (column.width != 0) continue;
    column.width = width_of(column.title);
    for (const Row& row : rows_) column.width = std::max(column.width, width_of(without_controls(row.at(i).text)));
  }
  print_row(titles);
  for (const Row& row : rows_) print_row(row);
}

void TextTable::print_row(std::span<const TableCell> row) {
  std::string line;
  size_t blanks = 0;  // held back until text follows, so that no line ends in them
  for (size_t i = 0; i < row.size(); ++i) {
    const std::string text = without_controls(row[i].text);
    const auto [before, after] = columns_.at(i).padding_for(width_of(text));
    blanks += (i == 0 ? 0 : columns_[i].gap) + before;
    if (!text.empty()) {
      line.append(blanks, ' ').append(row[i].style == Style::plain ? text : paint_(row[i].style, text));
      blanks = 0;
    }
    blanks += after;
  }
  out_.write(line += '\n');
}

}  // namespace ibx
