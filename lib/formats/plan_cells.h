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
};

// "21", "21.00", "Port 21", "P21", "U1/P21", "L02/U1/P21"; or an adapter: "mlx5_0", "mlx5_0:2", "gpu01 HCA-1/1".
std::optional<WrittenPort> port_in_cell(std::string_view cell, std::string_view node);

// 0x0002c90300000020, 0002:c903:0000:0020, 0002c90300000020 or S-0002c90300000020
std::optional<Guid> guid_in_cell(std::string_view cell);

// Empty, or a word such as "-", "n/a" or "spare".
bool stands_for_nothing(std::string_view cell);

// "4xHRD": meant as a rate, whether it is one or not.
bool has_shape_of_rate(std::string_view cell);

}  // namespace ibx
