#include "model/naming/port_label.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "model/tiers.h"

namespace ibx {
namespace {

struct LabelShape {
  std::string_view text;  // in lower case, without blanks and underscores, and with # for a number
  PortLabel::Form form;
};

constexpr LabelShape label_shapes[] = {
    {"#/#", PortLabel::Form::panel},          {"#/#/#", PortLabel::Form::panel},
    {"#/#/#/#", PortLabel::Form::panel},      {"sw#p#", PortLabel::Form::nvos},
    {"swa#p#", PortLabel::Form::nvos},        {"swb#p#", PortLabel::Form::nvos},
    {"sw#p#s#", PortLabel::Form::nvos},       {"swp#", PortLabel::Form::nvos},
    {"swp#s#", PortLabel::Form::nvos},        {"blade#port#/#", PortLabel::Form::blade},
    {"b#d#f#/#/#", PortLabel::Form::adapter},
};

std::optional<PortNumber> as_port(unsigned number) {
  return number >= 1 && number <= UINT8_MAX ? std::optional(static_cast<PortNumber>(number)) : std::nullopt;
}

// The number of the first or second half of a socket, where the sockets' halves are counted in a row.
std::optional<PortNumber> half_of(std::optional<PortNumber> socket, unsigned half) {
  if (!socket || *socket == 0 || (half != 1 && half != 2)) return std::nullopt;
  return as_port(2U * *socket + half - 2);
}

// 1/PORT, or 1/PORT/HALF with a splitter cable. A switch that is set up for those has two numbers for every port.
std::optional<PortNumber> number_on_quantum(const std::vector<PortNumber>& parts, bool is_split) {
  if (parts[0] != 1 || parts.size() > 3) return std::nullopt;
  if (!is_split) return parts.size() == 2 ? as_port(parts[1]) : std::nullopt;
  // Installers also write PORT/HALF, so 1/2 can be either.
  if (parts.size() == 2) return parts[1] == 2 ? std::nullopt : half_of(parts[1], 1);
  return half_of(parts[1], parts[2]);
}

// CAGE/PORT or 1/CAGE/PORT, as each cage has two ports; 1/CAGE/PORT/HALF with a splitter cable.
std::optional<PortNumber> number_on_quantum_2(const std::vector<PortNumber>& parts, bool is_split) {
  const size_t cage = parts.size() == 2 ? 0 : 1;
  if (cage == 1 && parts[0] != 1) return std::nullopt;
  const auto position = half_of(parts[cage], parts[cage + 1]);
  if (is_split) return half_of(position, parts.size() == 4 ? parts[3] : 1);
  return parts.size() == 4 ? std::nullopt : position;
}

}  // namespace

std::optional<PortNumber> PortLabel::number_on(const Node& node) const {
  constexpr uint16_t quantum = 0xd2f0, quantum_2 = 0xd2f2;
  if (form == (node.is_switch() ? Form::blade : Form::adapter)) return as_port(numbers.back());
  if (form != Form::panel) return std::nullopt;
  const uint16_t model = node.info.get(NodeInfo::device_id);
  if (model == quantum) return number_on_quantum(numbers, is_in_split_mode(node));
  return model == quantum_2 ? number_on_quantum_2(numbers, is_in_split_mode(node)) : std::nullopt;
}

std::optional<PortNumber> PortLabel::number_on_any_model() const {
  if (form == Form::adapter || form == Form::blade) return as_port(numbers.back());
  return form == Form::panel && numbers.size() == 3 ? number_on_quantum_2(numbers, false) : std::nullopt;
}

std::string PortLabel::chip() const {
  return fmt::format("/L{:02}{}", numbers[0], numbers[1] == 1 ? "" : fmt::format("/U{}", numbers[1]));
}

std::optional<PortLabel> parse_port_label(std::string_view text) {
  std::string shape;
  std::vector<PortNumber> numbers;
  for (size_t at = 0; at < text.size();) {
    const size_t digits = std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    if (text[at] == '#') return std::nullopt;
    if (digits != 0) {
      const auto number = parse_number<PortNumber>(text.substr(at, digits), 10);
      if (!number) return std::nullopt;
      numbers.push_back(*number);
      shape += '#';
    } else if (text[at] != ' ' && text[at] != '_') {
      shape += static_cast<char>(std::tolower(static_cast<unsigned char>(text[at])));
    }
    at += std::max<size_t>(digits, 1);
  }
  // An apostrophe keeps a spreadsheet from taking the label for a date.
  for (const std::string_view prefix : {"'", "port", "ib"}) {
    if (shape.starts_with(prefix)) shape.erase(0, prefix.size());
  }
  const auto* known = std::ranges::find(label_shapes, shape, &LabelShape::text);
  if (known == std::end(label_shapes)) return std::nullopt;
  return PortLabel{known->form, std::move(numbers)};
}

}  // namespace ibx
