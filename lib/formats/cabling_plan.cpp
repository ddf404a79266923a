#include "formats/cabling_plan.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "formats/csv.h"

namespace ibx {
namespace {

using Cells = std::span<const std::string>;

// Where a row has its two nodes and their ports.
struct PlanColumns {
  std::array<size_t, 2> node{0, 2}, port{1, 3};
};

std::string_view cell_at(Cells cells, size_t column) {
  return column < cells.size() ? cells[column] : std::string_view();
}

bool mentions_any(const std::string& title, std::initializer_list<std::string_view> words) {
  const std::string text = to_lower(title);
  return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
}

// A heading has two titles with "port". Their nodes are the two titles that say so, or else the columns before them.
std::optional<PlanColumns> columns_from(Cells titles) {
  std::vector<size_t> nodes, ports;
  for (size_t column = 0; column < titles.size(); ++column) {
    if (mentions_any(titles[column], {"port"})) {
      ports.push_back(column);
    } else if (mentions_any(titles[column], {"node", "switch", "host", "device"})) {
      nodes.push_back(column);
    }
  }
  if (ports.size() != 2) return std::nullopt;
  if (nodes.size() == 2) return PlanColumns{{nodes[0], nodes[1]}, {ports[0], ports[1]}};
  if (ports[0] == 0 || ports[1] == ports[0] + 1) return std::nullopt;
  return PlanColumns{{ports[0] - 1, ports[1] - 1}, {ports[0], ports[1]}};
}

// Also as a spreadsheet shows a number: 3.00, 3,0 or '3.
std::optional<PortNumber> port_in(std::string_view cell) {
  if (cell.starts_with('\'')) cell.remove_prefix(1);
  const size_t point = cell.find_first_of(".,");
  if (point != std::string_view::npos && cell.find_first_not_of('0', point + 1) == std::string_view::npos) {
    cell = cell.substr(0, point);
  }
  const auto port = parse_number<PortNumber>(cell, 10);
  return port == 0 ? std::nullopt : port;
}

// 0x0002c90300000020, 0002:c903:0000:0020, 0002c90300000020 or S-0002c90300000020
std::optional<Guid> guid_in(std::string_view key) {
  constexpr size_t digits = 16;
  if (key.starts_with("0x") || key.find(':') != std::string_view::npos) return parse_guid(key);
  if (key.size() == digits + 2 && key[1] == '-') key.remove_prefix(2);
  const auto value = key.size() == digits ? parse_u64(key, 16) : std::nullopt;
  return value ? std::optional(Guid{*value}) : std::nullopt;
}

class PlanAssembler {
 public:
  Result<> read(Cells cells, size_t line) {
    if (std::ranges::all_of(cells, &std::string::empty)) return {};
    if (!names_a_port(cells)) {
      // Titles and headings stand above the cables. Among them, one cell alone is the title of a section.
      if (const auto columns = columns_from(cells)) {
        columns_ = *columns;
        return {};
      }
      if (lines_.empty() || std::ranges::count_if(cells, std::not_fn(&std::string::empty)) == 1) return {};
    }
    if (plan_.cables.size() == Baseline::max_plan_cables) {
      return fail("too large: the limit is {} cables", Baseline::max_plan_cables);
    }
    Baseline::Cable cable{IBX_TRY(end_in(cells, 0)), IBX_TRY(end_in(cells, 1))};
    if (cable.b < cable.a) std::swap(cable.a, cable.b);
    if (cable.a == cable.b) return fail("{} leads to itself", label(cable.a));
    for (const std::string& cell : cells) cable.rate = parse_link_rate(cell).value_or(cable.rate);
    // Many plans list each cable from both of its ends.
    if (lines_.try_emplace({cable.a, cable.b}, line).second) plan_.cables.push_back(cable);
    return {};
  }

  Result<Baseline> finish(std::string_view file_name) {
    if (plan_.cables.empty()) {
      return fail("{}: no cables in it; expected the output or cache of ibnetdiscover, or rows of node,port,node,port",
                  file_name);
    }
    std::map<PortRef, size_t> used_on;
    for (const Baseline::Cable& cable : plan_.cables) {
      const size_t line = lines_.at({cable.a, cable.b});
      for (const PortRef end : {cable.a, cable.b}) {
        const auto [first, is_new] = used_on.try_emplace(end, line);
        if (is_new || !is_one_node_[end.node]) continue;
        return fail("{}:{}: {} already has another cable, on line {}", file_name, line, label(end), first->second);
      }
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool names_a_port(Cells cells) const {
    return std::ranges::any_of(columns_.port, [&](size_t column) {
      const std::string_view cell = cell_at(cells, column);
      return port_in(cell) || (!cell.empty() && cell.find_first_not_of("0123456789/") == std::string_view::npos);
    });
  }

  Result<PortRef> end_in(Cells cells, size_t side) {
    constexpr PortNumber most_adapter_ports = 2;
    const std::string_view name = cell_at(cells, columns_.node[side]);
    const std::string_view port_text = cell_at(cells, columns_.port[side]);
    if (name.empty() || port_text.empty()) {
      return fail("column {} is empty; expected node,port,node,port",
                  (name.empty() ? columns_.node : columns_.port)[side] + 1);
    }
    const auto port = port_in(port_text);
    if (!port) {
      return fail("'{}' in column {} is not a port number from 1 to 255, as 'ibx discover -p' shows them",
                  printable_ascii(port_text.substr(0, 40)), columns_.port[side] + 1);
    }
    const auto [member, is_new] = by_key_.try_emplace(name_key(name), static_cast<NodeIndex>(plan_.members.size()));
    if (is_new) {
      plan_.members.push_back({without_controls(name), guid_in(member->first)});
      is_one_node_.push_back(plan_.members.back().guid.has_value());
    }
    if (*port > most_adapter_ports) is_one_node_[member->second] = true;
    return PortRef{member->second, *port};
  }

  [[nodiscard]] std::string label(PortRef end) const {
    return fmt::format("\"{}\" port {}", plan_.members[end.node].name, end.port);
  }

  Baseline plan_{.is_plan = true};
  PlanColumns columns_;
  std::unordered_map<std::string, NodeIndex> by_key_;
  std::vector<bool> is_one_node_;  // by member; a host may have a port 1 on each of its adapters
  std::map<std::pair<PortRef, PortRef>, size_t> lines_;
};

}  // namespace

Result<Baseline> parse_cabling_plan(std::string_view text, std::string_view file_name) {
  if (text.size() > Baseline::max_plan_size) {
    return fail("{}: too large: the limit for a cabling plan is {} MiB", file_name, Baseline::max_plan_size / mebibyte);
  }
  if (text.starts_with("PK\x03\x04")) return fail("{}: this is a workbook; save the sheet as CSV", file_name);
  PlanAssembler assembler;
  IBX_TRY(for_each_csv_row(text, file_name, 4, [&](Cells cells, size_t line) { return assembler.read(cells, line); }));
  return assembler.finish(file_name);
}

}  // namespace ibx
