#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ibx::acm {

inline constexpr size_t max_host_list = 1'000'000;

// "node[01-03,7]-ib,login" gives node01-ib, node02-ib, node03-ib, node7-ib and login. Numbers are zero-padded to the
// length of their range's first.
Result<std::vector<std::string>> expand_host_list(std::string_view list);

}  // namespace ibx::acm
