#pragma once

#include <optional>
#include <string>

#include "base/ids.h"

// The ways in which people write a node and a port in a cabling plan.
namespace ibx {

struct WrittenPort {
  PortNumber number = 0;  // 0 where only an adapter is named
  std::string adapter;    // "mlx5_0", or a whole description
  std::string chip;       // "/L02" or "/U2", as in a short name
  std::string label;      // "1/2/1", where the number depends on the switch and is 0 here
};

// A number: "21", "21.00", "Port 21", "P21", "U1/P21", "L02/U1/P21".
// An adapter: "mlx5_0", "mlx5_0:2", "gpu01 HCA-1/1".
// A label: "1/2/1", "IB1/3", "sw1p1", "Blade 16_Port 2/20".
std::optional<WrittenPort> port_in_cell(std::string_view cell, std::string_view node);

// 0x0002c90300000020, 0002:c903:0000:0020, 0002c90300000020 or S-0002c90300000020
std::optional<Guid> guid_in_cell(std::string_view cell);

// Empty, or a word such as "-", "n/a" or "spare".
bool stands_for_nothing(std::string_view cell);

// What a spreadsheet shows for a formula that failed: "#REF!", "#N/A".
bool is_formula_error(std::string_view cell);

// The start of a cell, fit for a message.
std::string excerpt_of(std::string_view cell);

// Whether the cell looks like a rate, even a mistyped one such as "4xHRD".
bool has_shape_of_rate(std::string_view cell);

}  // namespace ibx
