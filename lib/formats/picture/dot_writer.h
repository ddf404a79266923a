#pragma once

#include <string_view>

#include "base/output.h"
#include "formats/picture/sketch.h"

namespace ibx {

// A picture for Graphviz's dot, with a row or column for each tier.
void write_dot(Output& out, const Sketch& sketch, std::string_view title);
// Counts the switches in a file that write_dot() wrote. A director counts as one.
size_t count_switch_boxes(std::string_view picture);

bool is_too_large_to_read(const Sketch& sketch);

}  // namespace ibx
