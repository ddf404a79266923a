#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"

namespace ibx {

// What a front panel, or NVIDIA's software, calls a port. It is seldom the port's number.
struct PortLabel {
  enum class Form : uint8_t {
    panel,    // "1/2/1" or "IB1/3"
    nvos,     // "sw1p1" or "swp1s0"
    blade,    // "Blade 16_Port 2/20", as UFM writes a director's line board, chip and port
    adapter,  // "B17D0F0/1/1", which begins with a PCI address
  };
  Form form;
  std::vector<PortNumber> numbers;

  // None where it is not known how this model numbers its ports.
  [[nodiscard]] std::optional<PortNumber> number_on(const Node& node) const;
  // For a device of which nothing else is known: the number on the models whose firmware reports such labels.
  [[nodiscard]] std::optional<PortNumber> number_on_any_model() const;
  // Of a blade: "/L16/U2", which follows the director's name in the short name of the chip.
  [[nodiscard]] std::string chip() const;
};

std::optional<PortLabel> parse_port_label(std::string_view text);

}  // namespace ibx
