#include "formats/importers/db_csv_table.h"

#include <algorithm>

#include "base/text.h"
#include "formats/importers/graph_assembler.h"

namespace ibx::db_csv {
namespace {

// ibdiagnet does not escape quotes within a description, so only one before a comma ends a cell.
std::vector<std::string_view> split_cells(std::string_view line) {
  std::vector<std::string_view> cells;
  while (true) {
    const size_t end = line.find(',', line.starts_with('"') ? line.find("\",", 1) : 0);
    const std::string_view cell = trim(line.substr(0, end));
    const bool is_quoted = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
    cells.push_back(is_quoted ? cell.substr(1, cell.size() - 2) : cell);
    if (end == std::string_view::npos) return cells;
    line.remove_prefix(end + 1);
  }
}

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase(key, '_');
  return key;
}

std::optional<std::string_view> Row::text(std::string_view key) const {
  const auto column = columns.find(key);
  return column != columns.end() ? std::optional(cells[column->second]) : std::nullopt;
}

Result<std::optional<uint64_t>> Row::number(std::string_view key, uint64_t most) const {
  const std::string_view cell = text(key).value_or("");
  if (cell.empty() || cell == "N/A" || cell == "-1") return std::optional<uint64_t>();
  const auto value = parse_u64(cell, cell.starts_with("0x") || cell.starts_with("0X") ? 16 : 10);
  if (!value || *value > most) return fail("'{}' is not valid in column {}", ascii_excerpt(cell), key);
  return value;
}

Result<uint64_t> Row::required(std::string_view key, uint64_t most) const {
  const auto value = IBX_TRY(number(key, most));
  if (!value) return fail("this row has no value in column {}", key);
  return *value;
}

Result<Tables> Tables::parse(std::string_view text, std::string_view file_name,
                             std::span<const std::string_view> wanted) {
  Tables tables;
  tables.file_name_ = file_name;
  std::optional<Line> open;  // the table's name, and where it began
  std::vector<Line>* kept = nullptr;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    const std::string_view content = trim(line.text);
    // A spreadsheet pads short rows with commas.
    const std::string_view marker = content.substr(0, content.find_last_not_of(',') + 1);
    if (marker.starts_with("START_") && marker.find(',') == std::string_view::npos) {
      if (kept != nullptr) return fail("the table that begins on line {} has no end", open->number);
      open = Line{marker.substr(6), line.number};
      if (tables.has(open->text)) return fail("a second table {}", open->text);
      if (std::ranges::find(wanted, open->text) != wanted.end()) kept = &tables.lines_[open->text];
    } else if (open && marker.starts_with("END_") && marker.substr(4) == open->text) {
      open.reset();
      kept = nullptr;
    } else if (kept != nullptr && !marker.empty()) {
      if (kept->size() > max_ports + max_nodes)
        return fail("too large: the limits are {} nodes and {} ports", max_nodes, max_ports);
      kept->push_back({content, line.number});
    }
    return {};
  }));
  if (open) return fail("{}:{}: the file is cut off: this table has no end", file_name, open->number);
  return tables;
}

Result<> Tables::for_each_row(std::string_view name, const std::function<Result<>(const Row&)>& visit) const {
  const auto table = lines_.find(name);
  if (table == lines_.end() || table->second.empty()) return {};
  const auto heading = split_cells(table->second.front().text);
  std::map<std::string, size_t, std::less<>> columns;
  for (size_t place = 0; place < heading.size(); ++place) columns.try_emplace(column_key(heading[place]), place);
  for (const Line& line : std::span(table->second).subspan(1)) {
    const Row row{columns, split_cells(line.text), line.number};
    if (row.cells.size() != heading.size()) {
      return fail("{}:{}: this row has {}, and the heading of {} has {}", file_name_, line.number,
                  count_of(row.cells.size(), "cell"), name, heading.size());
    }
    IBX_TRY(at_line(file_name_, line.number, visit(row)));
  }
  return {};
}

}  // namespace ibx::db_csv
