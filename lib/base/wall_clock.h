#pragma once

#include <string>

namespace ibx {

// Since 1970.
double wall_clock_seconds();
// Local time: "14:05:09".
std::string time_of_day();

}  // namespace ibx
