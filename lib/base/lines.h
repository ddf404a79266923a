#pragma once

#include <functional>
#include <string_view>

#include "base/result.h"

namespace ibx {

inline constexpr size_t max_line_length = 65536;

struct Line {
  std::string_view text;  // without its ending
  size_t number;          // from 1
};

std::string_view without_byte_order_mark(std::string_view text);
// Text that was pasted from a web page or a document brings no-break spaces along.
std::string with_plain_spaces(std::string_view text);

// Calls `visit` for each line of a text file as people save it: with or without a byte-order mark, and with
// LF, CRLF or CR endings. Refuses UTF-16, binary data and overlong lines.
// Stops at the first error, and puts "FILE:LINE: " before its message.
Result<> for_each_line(std::string_view text, std::string_view file_name,
                       const std::function<Result<>(const Line&)>& visit);

// A hint to append to an error about `text`, if that has no-break spaces or colour codes, which the user cannot see: ";
// it has no-break spaces ...". Otherwise empty.
std::string_view hint_at_unseen(std::string_view text);

}  // namespace ibx
