#include "formats/cabling_plan.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "formats/csv.h"
#include "formats/plan_cells.h"
#include "formats/plan_heading.h"
#include "model/host_name.h"

namespace ibx {
namespace {

using Cells = std::span<const std::string>;

std::string_view cell_at(Cells cells, std::optional<size_t> column) {
  return column && *column < cells.size() ? cells[*column] : std::string_view();
}

std::string excerpt_of(std::string_view cell) {
  const std::string_view start = cell.substr(0, 40);
  return is_utf8(start) ? without_controls(start) : printable_ascii(start);
}

bool is_numbered_row(Cells cells) { return cells[0].starts_with('#') && parse_u64(trim(cells[0].substr(1)), 10); }

std::optional<WrittenPort> port_at(Cells cells, const PlanColumns::End& end) {
  return port_in_cell(cell_at(cells, end.port), cell_at(cells, end.node));
}

// Even one that will be refused, such as 1/3/2.
bool names_a_port(Cells cells, const PlanColumns& columns) {
  return std::ranges::any_of(columns.ends, [&](const PlanColumns::End& end) {
    const std::string_view cell = cell_at(cells, end.port);
    return port_at(cells, end) || (!cell.empty() && cell.find_first_not_of("0123456789/") == std::string_view::npos);
  });
}

// "Node 1,Port 1,Node 2,Port 2" would pass for a cable.
bool numbers_its_ends(Cells cells, const PlanColumns& columns) {
  const auto is_end = [&](size_t side, char digit) {
    const std::string_view node = cell_at(cells, columns.ends[side].node);
    const std::string_view port = cell_at(cells, columns.ends[side].port);
    const auto ends_in_it = [digit](std::string_view text) {
      return text.ends_with(digit) && text.find_first_of("0123456789") == text.size() - 1;
    };
    return is_node_title(node) && ends_in_it(node) && ends_in_it(port);
  };
  const auto stem = [&](size_t side) {
    const std::string_view node = cell_at(cells, columns.ends[side].node);
    return node.substr(0, node.size() - 1);
  };
  return is_end(0, '1') && is_end(1, '2') && stem(0) == stem(1);
}

// Rows that are no cables, of which the user is told.
class PassedOver {
 public:
  void add(size_t line, std::string_view text) {
    if (count_++ < most_shown) shown_.push_back(fmt::format("line {} '{}'", line, excerpt_of(text)));
  }
  void tell(std::vector<std::string>& notes, std::string_view file_name, std::string_view as) const {
    if (count_ == 0) return;
    notes.push_back(fmt::format("{}: passed over {} as {}: {}{}", file_name, count_of(count_, "row"), as,
                                join(shown_, ", "), count_ > most_shown ? ", ..." : ""));
  }

 private:
  static constexpr size_t most_shown = 5;
  size_t count_ = 0;
  std::vector<std::string> shown_;
};

class PlanAssembler {
 public:
  // `numbered` takes "#1" for the number of a row, and not for the start of a comment.
  PlanAssembler(std::string_view file_name, bool numbered) : file_name_(file_name), numbered_(numbered) {}

  Result<> read(const CsvRow& row) {
    const Cells cells = row.cells;
    const auto filled = std::ranges::count_if(cells, std::not_fn(&std::string::empty));
    if (filled == 0) return {};
    if (row.is_comment && !read_comment(row)) return {};
    if (is_heading(cells)) return {};
    if (!commented_heading_.empty()) try_commented_heading(cells);
    if (!names_a_port(cells, columns_) && (filled == 1 || is_above_table())) return read_title(row);
    if (is_spare(cells, 0) || is_spare(cells, 1)) {
      ++spare_ports_;
      return {};
    }
    return read_cable(row);
  }

  [[nodiscard]] bool has_only_numbered_rows() const { return plan_.cables.empty() && has_numbered_rows_; }

  Result<Baseline> finish() {
    if (plan_.cables.empty()) {
      return fail("{}: no cables in it; expected the output or cache of ibnetdiscover, or rows of node,port,node,port",
                  file_name_);
    }
    std::map<PortRef, size_t> used_on;
    for (const Baseline::Cable& cable : plan_.cables) {
      const size_t line = listed_.at({cable.a, cable.b}).line;
      for (const PortRef end : {cable.a, cable.b}) {
        const auto [first, is_new] = used_on.try_emplace(end, line);
        if (is_new || !is_one_node_[end.node] || end.port == 0) continue;
        return fail("{}:{}: {} already has another cable, on line {}", file_name_, line, label(end), first->second);
      }
    }
    plan_.warnings.insert(plan_.warnings.begin(),
                          fmt::format("{}: read {}{}, with {}", file_name_, count_of(plan_.cables.size(), "cable"),
                                      spare_ports_ == 0 ? "" : " and " + count_of(spare_ports_, "spare port"),
                                      join(layouts_, "; then ")));
    titles_passed_.tell(plan_.warnings, file_name_, "titles");
    comments_passed_.tell(plan_.warnings, file_name_, "comments");
    second_rates_.tell(plan_.warnings, file_name_, "repeats of a cable with another rate");
    return std::move(plan_);
  }

 private:
  struct Listing {
    size_t cable, line;
  };

  [[nodiscard]] bool is_above_table() const { return titles_.empty() && plan_.cables.empty(); }

  // Gives whether it is a row after all.
  bool read_comment(const CsvRow& row) {
    if (row.cells.size() > 1 && row.cells[0] == "#") return true;  // the sign for "number"
    if (is_numbered_row(row.cells) && !columns_.is_of_an_end(0) && names_a_port(row.cells, columns_)) {
      has_numbered_rows_ = true;
      if (!numbered_) comments_passed_.add(row.line, row.cells[0]);
      return numbered_;
    }
    if (!is_above_table()) return false;
    if (is_numbered_row(row.cells) && !commented_heading_.empty()) {
      try_commented_heading(row.cells);
      return !titles_.empty() && read_comment(row);
    }
    if (const auto columns = columns_under(row.cells);
        columns && (!names_a_port(row.cells, *columns) || numbers_its_ends(row.cells, *columns))) {
      commented_heading_.assign(row.cells.begin(), row.cells.end());
    }
    return false;
  }

  // It may be prose that speaks of ports, so the first row must bear it out.
  void try_commented_heading(Cells first_row) {
    const auto columns = columns_under(commented_heading_);
    if (!columns || !names_a_port(first_row, *columns)) return;
    const auto has_both_ports = [&](const PlanColumns& of) {
      return port_at(first_row, of.ends[0]) && port_at(first_row, of.ends[1]);
    };
    if (has_both_ports(*columns) || !has_both_ports(columns_)) use_heading(commented_heading_, *columns);
    commented_heading_.clear();
  }

  bool is_heading(Cells cells) {
    if (!is_above_table() && names_a_port(cells, columns_) && !std::ranges::equal(cells, titles_)) return false;
    const auto columns = columns_under(cells);
    if (!columns || (names_a_port(cells, *columns) && !numbers_its_ends(cells, *columns))) return false;
    // Among the cables, "leaf1,Port one,n1,Port one" is a mistake and no new heading.
    const auto is_a_name = [&](const PlanColumns::End& end) {
      const std::string_view cell = cell_at(cells, end.node);
      const bool has_digit = cell.find_first_of("0123456789") != std::string_view::npos;
      return by_key_.contains(name_key(cell)) || (has_digit && !numbers_its_ends(cells, *columns));
    };
    if (!is_above_table() && std::ranges::any_of(columns->ends, is_a_name)) return false;
    use_heading(cells, *columns);
    commented_heading_.clear();
    return true;
  }

  void use_heading(Cells titles, const PlanColumns& columns) {
    if (is_above_table()) {
      titles_passed_ = {};
      spare_ports_ = 0;
    }
    is_layout_told_ = is_layout_told_ && columns == columns_;
    titles_.assign(titles.begin(), titles.end());
    columns_ = columns;
  }

  Result<> read_title(const CsvRow& row) {
    const std::string& text = *std::ranges::find_if(row.cells, std::not_fn(&std::string::empty));
    for (const char separator : {',', ';', '\t'}) {
      const auto parts = split(text, separator);
      if (parts.size() >= 4 && port_in_cell(parts[1], {}) && port_in_cell(parts[3], {})) {
        return fail("'{}' is all in one cell; separate its cells as in the other rows", excerpt_of(text));
      }
    }
    titles_passed_.add(row.line, text);
    return {};
  }

  [[nodiscard]] bool is_spare(Cells cells, size_t side) const {
    const PlanColumns::End& near = columns_.ends[side];
    const PlanColumns::End& far = columns_.ends[1 - side];
    return !cell_at(cells, near.node).empty() && port_at(cells, near) && stands_for_nothing(cell_at(cells, far.node)) &&
           stands_for_nothing(cell_at(cells, far.port));
  }

  Result<> read_cable(const CsvRow& row) {
    constexpr size_t most_layouts_told = 5;
    if (plan_.cables.size() == Baseline::max_plan_cables) {
      return fail("too large: the limit is {} cables", Baseline::max_plan_cables);
    }
    Baseline::Cable cable{IBX_TRY(end_in(row.cells, columns_.ends[0])), IBX_TRY(end_in(row.cells, columns_.ends[1])),
                          IBX_TRY(rate_in(row.cells))};
    if (cable.b < cable.a) std::swap(cable.a, cable.b);
    if (cable.a == cable.b) return fail("{} leads to itself", label(cable.a));
    if (!std::exchange(is_layout_told_, true) && layouts_.size() < most_layouts_told) {
      layouts_.push_back(describe(columns_, titles_));
    }
    // Many plans list each cable from both of its ends.
    const auto [listed, is_new] = listed_.try_emplace({cable.a, cable.b}, Listing{plan_.cables.size(), row.line});
    if (is_new) plan_.cables.push_back(cable);
    RateFloor& rate = plan_.cables[listed->second.cable].rate;
    if (!rate.is_stated()) rate = cable.rate;
    if (cable.rate.is_stated() && cable.rate != rate) second_rates_.add(row.line, to_string(cable.rate));
    return {};
  }

  [[nodiscard]] Result<RateFloor> rate_in(Cells cells) const {
    const auto refusal = [&](size_t column) {
      return fail("'{}' in column {} is not a rate such as 4xHDR, HDR or 200G", excerpt_of(cells[column]), column + 1);
    };
    if (const std::string cell(cell_at(cells, columns_.rate)); !stands_for_nothing(cell) && to_lower(cell) != "auto") {
      auto rate = parse_rate_floor(parse_u64(cell, 10) ? cell + "G" : cell);
      if (!rate) return refusal(columns_.rate.value_or(0));
      const std::string width = to_lower(cell_at(cells, columns_.width));
      if (stands_for_nothing(width) || !rate->leaves_width_open()) return rate;
      rate = parse_rate_floor(width + (width.ends_with('x') ? "" : "x") + cell);
      return rate ? rate : refusal(columns_.width.value_or(0));
    }
    RateFloor rate;
    for (size_t column = 0; column < cells.size(); ++column) {
      if (columns_.is_of_an_end(column) || cells[column].empty()) continue;
      // Under a title such as "Cable type", HDR tells what the cable can do and not what the link must.
      const bool has_title = !cell_at(titles_, column).empty();
      if (const auto exact = parse_link_rate(cells[column])) {
        rate = *exact;
      } else if (const auto loose = parse_rate_floor(cells[column]); loose && !has_title) {
        if (!rate.least.known()) rate = *loose;
      } else if (!has_title && has_shape_of_rate(cells[column])) {
        return refusal(column);
      }
    }
    return rate;
  }

  Result<PortRef> end_in(Cells cells, const PlanColumns::End& end) {
    constexpr PortNumber most_adapter_ports = 2;
    for (const size_t column : {end.node, end.port, end.adapter.value_or(end.node)}) {
      if (is_utf8(cell_at(cells, column))) continue;
      return fail("'{}' in column {} is not UTF-8; save the file as CSV UTF-8", excerpt_of(cells[column]), column + 1);
    }
    const std::string_view name = cell_at(cells, end.node);
    const std::string_view port_text = cell_at(cells, end.port);
    const std::string_view adapter = stands_for_nothing(cell_at(cells, end.adapter)) ? "" : cell_at(cells, end.adapter);
    if (name.empty() || (port_text.empty() && adapter.empty())) {
      return fail("column {} is empty; expected node,port,node,port", (name.empty() ? end.node : end.port) + 1);
    }
    auto port = port_text.empty() ? WrittenPort() : port_in_cell(port_text, name);
    if (!port) {
      return fail("'{}' in column {} is not a port number from 1 to 255, as 'ibx discover -p' shows them",
                  excerpt_of(port_text), end.port + 1);
    }
    if (port->adapter.empty() && port->number <= most_adapter_ports) port->adapter = adapter;
    Baseline::Member member = member_called(name, *port);
    const auto [known, is_new] = by_key_.try_emplace(name_key(member.name), plan_.members.size());
    if (is_new) {
      if (plan_.members.size() == max_nodes) return fail("too large: the limit is {} nodes", max_nodes);
      is_one_node_.push_back(member.guid.has_value());
      plan_.members.push_back(std::move(member));
    }
    if (port->number > most_adapter_ports) is_one_node_[known->second] = true;
    return PortRef{known->second, port->number};
  }

  static Baseline::Member member_called(std::string_view cell, const WrittenPort& port) {
    const std::string name = without_controls(cell);
    if (const auto guid = guid_in_cell(name)) return {name, guid};
    if (!port.chip.empty() && name.find('/') == std::string::npos) return {name + port.chip, {}, name};
    const std::string adapter = without_controls(port.adapter);
    if (adapter.empty() || is_factory_description(adapter) || name.ends_with(" " + adapter)) return {name};
    const auto whole = parse_adapter_name(adapter);
    const bool is_description = whole && (is_adapter_device_name(whole->adapter) ||
                                          name_key(whole->host) == name_key(name.substr(0, name.find('.'))));
    return {is_description ? adapter : name + " " + adapter, {}, name};
  }

  [[nodiscard]] std::string label(PortRef end) const {
    return fmt::format("\"{}\" port {}", plan_.members[end.node].name, std::max<PortNumber>(end.port, 1));
  }

  std::string_view file_name_;
  bool numbered_, has_numbered_rows_ = false;
  Baseline plan_{.is_plan = true};
  PlanColumns columns_;
  std::vector<std::string> titles_, commented_heading_;
  std::unordered_map<std::string, NodeIndex> by_key_;
  std::vector<bool> is_one_node_;  // by member; a host may have a port 1 on each of its adapters
  std::map<std::pair<PortRef, PortRef>, Listing> listed_;

  std::vector<std::string> layouts_;
  bool is_layout_told_ = false;
  size_t spare_ports_ = 0;
  PassedOver titles_passed_, comments_passed_, second_rates_;
};

Result<Baseline> assemble_plan(std::string_view text, std::string_view file_name, bool numbered) {
  PlanAssembler assembler(file_name, numbered);
  IBX_TRY(for_each_csv_row(text, file_name, 4, [&](const CsvRow& row) { return assembler.read(row); }));
  // Among rows with no such mark, one that begins with "#3" was put out of use.
  return assembler.has_only_numbered_rows() && !numbered ? assemble_plan(text, file_name, true) : assembler.finish();
}

}  // namespace

Result<Baseline> parse_cabling_plan(std::string_view text, std::string_view file_name) {
  if (text.size() > Baseline::max_plan_size) {
    return fail("{}: too large: the limit for a cabling plan is {} MiB", file_name, Baseline::max_plan_size / mebibyte);
  }
  if (text.starts_with("PK\x03\x04")) return fail("{}: this is a workbook; save the sheet as CSV", file_name);
  return assemble_plan(text, file_name, false);
}

}  // namespace ibx
