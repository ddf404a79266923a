#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ibx {

struct AddressPair {
  size_t line = 0;
  std::string from, to;
  std::string rest;  // further words that are no comment, which ibtracert passes over
};

// ibtracert's --ports-file: two addresses a line, and comments after '#'.
Result<std::vector<AddressPair>> parse_address_pairs(std::string_view text, std::string_view file_name);

}  // namespace ibx
