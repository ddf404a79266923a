#pragma once

#include "report/styled_text.h"
#include "top/selection.h"

namespace ibx::top {

// "80 of 81 ports read, hosts send 170 GB/s"
std::string totals_of(std::span<const Sample> samples);

// Three lines, whatever the order of the rows: the busiest, the most congested and the most faulty of them, if any.
std::vector<StyledText> leaders_among(std::span<const Row> rows);

// A line for each root of congestion, whichever rows are shown. `most` is at least 2.
std::vector<StyledText> jam_lines(std::span<const Sample> samples, size_t most);

// What one sample looks like in a pipe: comments with the totals and the leaders, a heading, and the first rows.
std::string plain_report(const Sample& sample, const Selection& selection, size_t max_rows, std::string_view time);

}  // namespace ibx::top
