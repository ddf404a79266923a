#include "formats/plan/reader.h"

#include <algorithm>

#include "base/text.h"
#include "formats/plan/table.h"
#include "formats/plan/workbook.h"

namespace ibx {
namespace {

using RowVisitor = std::function<Result<>(const CsvRow&)>;

// A CSV file, or a sheet.
struct TableSource {
  std::string name;
  std::function<Result<>(const RowVisitor&)> for_each_row;
};

// Returns the table even after an error, so that the caller can ask whether it was meant as a plan.
std::pair<PlanTable, Result<>> read_table(PlanBuilder& builder, const TableSource& source, const PlanChoices& choices) {
  const auto attempt = [&](bool numbered) {
    PlanTable table(builder, source.name, choices.columns, numbered);
    Result<> result = source.for_each_row([&](const CsvRow& row) { return table.read(row); });
    return std::pair(std::move(table), std::move(result));
  };
  // A row that begins with "#3" is normally commented out. Only if all cables are in such rows is the table read again,
  // with "#3" as a row number.
  auto first = attempt(false);
  auto last = first.second && first.first.has_only_numbered_rows() ? attempt(true) : std::move(first);
  if (last.second) last.second = last.first.finish();
  return last;
}

TableSource source_of(const Sheet& sheet, std::string_view file_name) {
  std::string name = fmt::format("{}[{}]", file_name, without_controls(sheet.name));
  return {name, [&sheet, name](const RowVisitor& visit) -> Result<> {
            for (const Sheet::Row& row : sheet.rows) {
              const Result<> result = visit({row.cells, row.number, row.cells[0].starts_with('#')});
              if (!result) return fail("{}:{}: {}", name, row.number, result.error().message);
            }
            return {};
          }};
}

using Sheets = std::vector<const Sheet*>;

std::string names_of(const Sheets& sheets) {
  std::vector<std::string> names;
  for (const Sheet* sheet : sheets) names.push_back(fmt::format("'{}'", excerpt_of(sheet->name)));
  return join(names, ", ");
}

Result<Sheets> sheets_called(const Sheets& all, std::string_view file_name, std::span<const std::string> names) {
  Sheets chosen;
  for (const std::string& name : names) {
    auto found = std::ranges::find(all, name_key(name), [](const Sheet* sheet) { return name_key(sheet->name); });
    if (const auto number = parse_number<uint16_t>(name, 10).value_or(0);
        found == all.end() && number >= 1 && number <= all.size()) {
      found = all.begin() + number - 1;
    }
    if (found == all.end()) return fail("{}: no sheet is called '{}'; it has {}", file_name, name, names_of(all));
    if (std::ranges::find(chosen, *found) == chosen.end()) chosen.push_back(*found);
  }
  return chosen;
}

// Sheets may be parts of one plan or versions of it, so only the user can say which of several to take.
Result<Sheets> only_sheet_with_cables(const Sheets& all, std::string_view file_name, const PlanChoices& choices) {
  Sheets found;
  for (const Sheet* sheet : all) {
    PlanBuilder unused;
    if (read_table(unused, source_of(*sheet, file_name), choices).first.is_meant_as_plan()) found.push_back(sheet);
  }
  if (found.size() == 1) return found;
  if (!found.empty()) {
    return fail("{}: {} sheets have cables: {}; choose with --sheet, once for each that you want", file_name,
                found.size(), names_of(found));
  }
  // With a single sheet, the caller reads it and reports why it has no cables.
  if (all.size() == 1) return all;
  return fail("{}: none of its sheets has rows of node,port,node,port: {}; --sheet tells what is wrong with one",
              file_name, names_of(all));
}

Result<> read_workbook_plan(PlanBuilder& builder, std::string_view bytes, std::string_view file_name,
                            const PlanChoices& choices) {
  const std::vector<Sheet> sheets = IBX_TRY(read_workbook(bytes, file_name));
  Sheets all, filled;
  for (const Sheet& sheet : sheets) {
    all.push_back(&sheet);
    if (!sheet.rows.empty()) filled.push_back(&sheet);
  }
  if (filled.empty()) return fail("{}: its sheets are empty", file_name);
  const Sheets chosen = IBX_TRY(choices.sheets.empty() ? only_sheet_with_cables(filled, file_name, choices)
                                                       : sheets_called(all, file_name, choices.sheets));
  for (const Sheet* sheet : chosen) IBX_TRY(read_table(builder, source_of(*sheet, file_name), choices).second);
  if (choices.sheets.empty() && filled.size() > 1) {
    std::erase(filled, chosen.front());
    builder.notes().push_back(fmt::format("{}: passed over {} with no cables: {}", file_name,
                                          count_of(filled.size(), "sheet"), names_of(filled)));
  }
  return {};
}

}  // namespace

Result<Baseline> parse_cabling_plan(std::string_view bytes, std::string_view file_name, const PlanChoices& choices) {
  if (bytes.size() > Baseline::max_plan_size) {
    return fail("{}: too large: the limit for a cabling plan is {} MiB", file_name, Baseline::max_plan_size / mebibyte);
  }
  PlanBuilder builder;
  if (looks_like_workbook(bytes)) {
    IBX_TRY(read_workbook_plan(builder, bytes, file_name, choices));
    return builder.finish();
  }
  const TableSource text{std::string(file_name),
                         [&](const RowVisitor& visit) { return for_each_csv_row(bytes, file_name, 4, visit); }};
  IBX_TRY(read_table(builder, text, choices).second);
  if (!choices.sheets.empty()) builder.notes().push_back(text.name + ": it is no workbook, so --sheet does not apply");
  return builder.finish();
}

}  // namespace ibx
