#include "formats/plan/cells.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "model/naming/host_name.h"
#include "model/naming/port_label.h"

namespace ibx {
namespace {

// Also as a spreadsheet shows a number: 3.00, 3,0 or '3.
std::optional<PortNumber> port_number_in(std::string_view cell) {
  const std::string lower = to_lower(cell);
  std::string_view text = trim(lower);
  if (text.starts_with('\'')) text.remove_prefix(1);
  if (text.starts_with('p')) {
    text.remove_prefix(text.starts_with("port") ? 4 : 1);
    text.remove_prefix(std::min(text.find_first_not_of(" #:_-"), text.size()));
  }
  const size_t point = text.find_first_of(".,");
  if (point != std::string_view::npos && text.find_first_not_of('0', point + 1) == std::string_view::npos) {
    text = text.substr(0, point);
  }
  const auto port = parse_number<PortNumber>(text, 10);
  return port == 0 ? std::nullopt : port;
}

// "U1" or "L02/U1"
std::optional<std::string> chip_in(std::string_view place) {
  const auto is_numbered = [](std::string_view part, std::string_view letters) {
    return part.size() > 1 && letters.find(part[0]) != std::string_view::npos && parse_u64(part.substr(1), 10);
  };
  const auto parts = split(place, '/');
  if (parts.size() > 2 || !is_numbered(parts.back(), "Uu")) return std::nullopt;
  if (parts.size() == 2 && !is_numbered(parts.front(), "LlSs")) return std::nullopt;
  std::string chip = parts.size() == 2 ? fmt::format("/{}", parts.front()) : "";
  return parts.back().substr(1) == "1" ? chip : fmt::format("{}/{}", chip, parts.back());
}

bool names_an_adapter(std::string_view text, std::string_view node) {
  if (is_adapter_device_name(text) || is_factory_description(text)) return true;
  const auto parts = parse_adapter_name(text);
  if (!parts) return false;
  const bool is_of_node = to_lower(parts->host) == to_lower(node.substr(0, node.find('.')));
  // The adapter's part must have a digit, or the heading "Host, Host Port" would pass for a host and its adapter.
  const bool is_numbered = parts->adapter.find_first_of("0123456789") != std::string::npos;
  const bool has_host_last = parts->adapter.empty() && text != parts->full_host;
  return is_adapter_device_name(parts->adapter) || (is_of_node && (is_numbered || has_host_last));
}

}  // namespace

std::optional<WrittenPort> port_in_cell(std::string_view cell, std::string_view node) {
  if (const auto number = port_number_in(cell)) return WrittenPort{*number};
  if (parse_port_label(cell)) return WrittenPort{.label = std::string(cell)};
  for (const size_t cut : {to_lower(cell).rfind(" port"), cell.find_last_of("/: ")}) {
    const auto number = cut == std::string_view::npos ? std::nullopt : port_number_in(cell.substr(cut + 1));
    if (!number) continue;
    const std::string_view place = trim(cell.substr(0, cut));
    if (const auto chip = chip_in(place)) return WrittenPort{*number, {}, *chip};
    if (names_an_adapter(place, node)) return WrittenPort{*number, std::string(place)};
  }
  if (cell.find_first_of("/:") != std::string_view::npos || !names_an_adapter(cell, node)) return std::nullopt;
  return WrittenPort{0, std::string(cell)};
}

std::optional<Guid> guid_in_cell(std::string_view cell) {
  constexpr size_t digits = 16;
  const std::string lower = to_lower(cell);
  std::string_view text = lower;
  if (text.starts_with("0x") || text.find(':') != std::string_view::npos) return parse_guid(text);
  if (text.size() == digits + 2 && text[1] == '-') text.remove_prefix(2);
  const auto value = text.size() == digits ? parse_u64(text, 16) : std::nullopt;
  return value ? std::optional(Guid{*value}) : std::nullopt;
}

bool stands_for_nothing(std::string_view cell) {
  constexpr std::string_view words[] = {"",     "-",     "--",     "n/a",   "na",       "nc",      "none",
                                        "free", "spare", "unused", "empty", "reserved", "not used"};
  return std::ranges::find(words, to_lower(cell)) != std::end(words);
}

bool is_formula_error(std::string_view cell) {
  constexpr std::string_view errors[] = {"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"};
  return std::ranges::find(errors, cell) != std::end(errors);
}

std::string excerpt_of(std::string_view cell) {
  const std::string_view start = cell.substr(0, 40);
  return is_utf8(start) ? without_controls(start) : printable_ascii(start);
}

bool has_shape_of_rate(std::string_view cell) {
  const std::string lower = to_lower(cell);
  const size_t times = lower.find_first_not_of("0123456789");
  if (times == 0 || times > 2 || lower[times] != 'x') return false;
  const std::string_view speed = trim(std::string_view(lower).substr(times + 1));
  return speed.size() == 3 && std::ranges::all_of(speed, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace ibx
