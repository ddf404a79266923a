#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

// The notation of Slurm and pdsh for a set of names: "gpu[01-03,07],login".
namespace ibx {

inline constexpr size_t max_host_list_names = 100'000;

std::string to_host_list(std::vector<std::string> names);

// At the commas outside brackets. Items are trimmed, and empty ones dropped.
std::vector<std::string_view> split_host_list(std::string_view list);
// What stands in brackets: "01-03,7" gives 01, 02, 03 and 7. Errors quote `item`.
Result<std::vector<std::string>> expand_numbers(std::string_view ranges, std::string_view item, size_t limit);
// The names of one item, which may have several ranges: "r[1-2]n[01-16]". Brackets around anything else stay.
Result<std::vector<std::string>> expand_ranges(std::string_view item);

}  // namespace ibx
