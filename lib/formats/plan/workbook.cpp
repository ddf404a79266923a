#include "formats/plan/workbook.h"

#include <algorithm>
#include <map>
#include <pugixml.hpp>

#include "base/text.h"
#include "formats/csv.h"
#include "formats/plan/zip_archive.h"

namespace ibx {
namespace {

// .xls, and .xlsx with a password, are compound files and not zip archives.
constexpr std::string_view zip_mark = "PK\x03\x04", compound_file_mark = "\xd0\xcf\x11\xe0";

// Writers differ in the prefixes that they give to XML's namespaces.
std::string_view without_prefix(std::string_view name) { return name.substr(name.find(':') + 1); }

std::vector<pugi::xml_node> children_called(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    if (without_prefix(child.name()) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node child_called(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([name](pugi::xml_node child) { return without_prefix(child.name()) == name; });
}

// Text with several fonts comes in runs.
std::string text_of_string(pugi::xml_node item) {
  std::string text = child_called(item, "t").child_value();
  for (const pugi::xml_node run : children_called(item, "r")) text += child_called(run, "t").child_value();
  // Excel escapes a carriage return.
  constexpr std::string_view escaped_return = "_x000D_";
  for (size_t at = 0; (at = text.find(escaped_return, at)) != std::string::npos;) {
    text.replace(at, escaped_return.size(), escaped_return.size(), '\r');
  }
  std::erase(text, '\r');
  std::ranges::replace(text, '\n', ' ');
  return tidy_cell(text);
}

struct CellAddress {
  size_t column, row;
};

// "B12"
std::optional<CellAddress> parse_cell_address(std::string_view text) {
  const size_t digits = std::min(text.find_first_of("0123456789"), text.size());
  const auto column = column_of_letters(text.substr(0, digits));
  const auto row = parse_number<uint32_t>(text.substr(digits), 10);
  return column && row ? std::optional(CellAddress{*column, *row}) : std::nullopt;
}

// Errors begin with "it".
class WorkbookReader {
 public:
  explicit WorkbookReader(std::string_view bytes) : archive_(bytes, max_unpacked_workbook_size) {}

  Result<std::vector<Sheet>> read() {
    const auto package = IBX_TRY(relations_of(""));
    const auto main =
        std::ranges::find_if(package, [](const auto& entry) { return entry.second.is("officeDocument"); });
    if (main == package.end() || !main->second.part.ends_with(".xml")) return not_xlsx();
    const auto relations = IBX_TRY(relations_of(main->second.part));
    for (const auto& [id, relation] : relations) {
      if (relation.is("sharedStrings")) IBX_TRY(read_strings(relation.part));
    }
    Part workbook;
    IBX_TRY(load(main->second.part, workbook));
    if (without_prefix(workbook.root().name()) != "workbook") return not_xlsx();
    std::vector<Sheet> sheets;
    for (const pugi::xml_node entry : children_called(child_called(workbook.root(), "sheets"), "sheet")) {
      const auto id =
          entry.find_attribute([](pugi::xml_attribute each) { return without_prefix(each.name()) == "id"; });
      const auto relation = relations.find(id.value());
      Sheet& sheet = sheets.emplace_back(Sheet{entry.attribute("name").value()});
      // Charts and macros have sheets too.
      if (relation != relations.end() && relation->second.is("worksheet")) {
        IBX_TRY(read_sheet(relation->second.part, sheet));
      }
    }
    return sheets;
  }

 private:
  struct Part {
    std::string text;  // the document points into it
    pugi::xml_document document;

    [[nodiscard]] pugi::xml_node root() const { return document.document_element(); }
  };
  struct Relation {
    std::string type, part;

    [[nodiscard]] bool is(std::string_view name) const { return type.substr(type.rfind('/') + 1) == name; }
  };

  static Failed not_xlsx() { return fail("it is no .xlsx workbook; save it as one, or as CSV"); }

  Result<> load(const std::string& name, Part& part) {
    auto text = IBX_TRY(archive_.unpack(name));
    if (!text && name == "_rels/.rels") return not_xlsx();
    if (!text) return fail("it is damaged: its part {} is missing", printable_ascii(name));
    part.text = *std::move(text);
    // Each XML element takes far more memory than its text, so the number of elements is limited too.
    if (static_cast<size_t>(std::ranges::count(part.text, '<')) > max_unpacked_workbook_size / 16) return too_large();
    const auto parsed = part.document.load_buffer_inplace(part.text.data(), part.text.size(),
                                                          pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!parsed) return fail("it is damaged: {}: {}", printable_ascii(name), parsed.description());
    return {};
  }

  // By their identifiers. The package itself has the name "".
  Result<std::map<std::string, Relation>> relations_of(const std::string& name) {
    const std::string folder = name.substr(0, name.rfind('/') + 1);
    Part part;
    IBX_TRY(load(folder + "_rels/" + name.substr(folder.size()) + ".rels", part));
    std::map<std::string, Relation> relations;
    for (const pugi::xml_node entry : children_called(part.root(), "Relationship")) {
      const std::string target = entry.attribute("Target").value();
      relations[entry.attribute("Id").value()] = {entry.attribute("Type").value(),
                                                  target.starts_with('/') ? target.substr(1) : folder + target};
    }
    return relations;
  }

  Result<> read_strings(const std::string& name) {
    Part part;
    IBX_TRY(load(name, part));
    for (const pugi::xml_node item : children_called(part.root(), "si")) strings_.push_back(text_of_string(item));
    return {};
  }

  [[nodiscard]] Result<std::string> text_of_cell(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").value();
    if (type == "inlineStr") return text_of_string(child_called(cell, "is"));
    const std::string_view value = child_called(cell, "v").child_value();
    // Programs that only write workbooks do not work formulas out.
    if (value.empty()) return type != "str" && !child_called(cell, "f").empty() ? "#N/A" : "";
    if (type == "b") return value == "0" ? "FALSE" : "TRUE";
    if (type != "s") return tidy_cell(value);
    const auto index = parse_u64(trim(value), 10);
    if (!index || *index >= strings_.size()) return fail("it is damaged: a cell refers to text that is not there");
    return strings_[*index];
  }

  static Failed too_large() {
    return fail("it is too large: the limit is {} MiB unpacked", max_unpacked_workbook_size / mebibyte);
  }

  // Counts memory against the limit. A small file can need much of it, by repeating a long text or by filling only the
  // last of 16,384 columns.
  Result<> charge(size_t bytes) {
    used_ += bytes;
    return used_ > max_unpacked_workbook_size ? too_large() : Result<>();
  }

  Result<> put(Sheet::Row& row, size_t column, const std::string& text) {
    const size_t added = column < row.cells.size() ? 0 : column + 1 - row.cells.size();
    IBX_TRY(charge(text.size() + std::max<size_t>(added, 1) * sizeof(std::string)));
    row.cells.resize(row.cells.size() + added);
    row.cells[column] = text;
    return {};
  }

  Result<> read_sheet(const std::string& name, Sheet& sheet) {
    Part part;
    IBX_TRY(load(name, part));
    size_t number = 0;
    for (const pugi::xml_node element : children_called(child_called(part.root(), "sheetData"), "row")) {
      // A row or cell that does not give its place follows the one before.
      number = element.attribute("r").as_ullong(number + 1);
      Sheet::Row row{number};
      size_t next_column = 0;
      for (const pugi::xml_node cell : children_called(element, "c")) {
        const auto address = parse_cell_address(cell.attribute("r").value());
        const size_t column = address ? address->column : next_column;
        next_column = column + 1;
        const std::string text = IBX_TRY(text_of_cell(cell));
        if (!text.empty()) IBX_TRY(put(row, column, text));
      }
      if (!row.cells.empty()) sheet.rows.push_back(std::move(row));
    }
    if (!std::ranges::is_sorted(sheet.rows, {}, &Sheet::Row::number))
      return fail("it is damaged: rows are out of order");
    for (const pugi::xml_node merged : children_called(child_called(part.root(), "mergeCells"), "mergeCell")) {
      IBX_TRY(repeat_merged_cell(merged.attribute("ref").value(), sheet));
    }
    return {};
  }

  // Installers write a switch's name once beside all of its ports, in a range such as "A2:A37".
  Result<> repeat_merged_cell(std::string_view range, Sheet& sheet) {
    const size_t colon = range.find(':');
    const auto first = parse_cell_address(range.substr(0, colon));
    const auto last = parse_cell_address(range.substr(colon + 1));
    if (!first || !last) return {};
    auto row = std::ranges::lower_bound(sheet.rows, first->row, {}, &Sheet::Row::number);
    if (row == sheet.rows.end() || row->number != first->row || first->column >= row->cells.size()) return {};
    const std::string text = row->cells[first->column];
    while (!text.empty() && ++row != sheet.rows.end() && row->number <= last->row)
      IBX_TRY(put(*row, first->column, text));
    return {};
  }

  ZipArchive archive_;
  std::vector<std::string> strings_;
  size_t used_ = 0;
};

}  // namespace

bool looks_like_workbook(std::string_view bytes) {
  return bytes.starts_with(zip_mark) || bytes.starts_with(compound_file_mark);
}

Result<std::vector<Sheet>> read_workbook(std::string_view bytes, std::string_view file_name) {
  if (bytes.starts_with(compound_file_mark)) {
    return fail("{}: it is an .xls workbook, or has a password; save it as .xlsx without one, or as CSV", file_name);
  }
  auto sheets = WorkbookReader(bytes).read();
  if (!sheets) return fail("{}: {}", file_name, sheets.error().message);
  return sheets;
}

std::optional<size_t> column_of_letters(std::string_view letters) {
  if (letters.empty() || letters.size() > 3) return std::nullopt;
  size_t number = 0;
  for (const char letter : letters) {
    if (letter < 'A' || letter > 'Z') return std::nullopt;
    number = number * 26 + static_cast<size_t>(letter - 'A' + 1);
  }
  return number - 1;
}

}  // namespace ibx
