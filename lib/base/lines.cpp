#include "base/lines.h"

#include <algorithm>

namespace ibx {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

Result<> check_is_text(std::string_view line) {
  if (line.size() > max_line_length) return fail("the line is longer than {} bytes", max_line_length);
  if (line.find('\0') != std::string_view::npos) {
    return fail("this is not plain text; if it was saved as UTF-16 (\"Unicode\"), save it as UTF-8");
  }
  return {};
}

}  // namespace

std::string_view hint_at_unseen(std::string_view text) {
  const auto has = [text](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has("\x1b[")) return "; it has a terminal's colour codes, so save it without them";
  return has(no_break_space) ? "; it has no-break spaces, so replace them with plain ones" : "";
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string with_plain_spaces(std::string_view text) {
  std::string plain;
  for (size_t at = text.find(no_break_space); at != std::string_view::npos; at = text.find(no_break_space)) {
    plain.append(text.substr(0, at)).push_back(' ');
    text.remove_prefix(at + no_break_space.size());
  }
  return plain.append(text);
}

Result<> for_each_line(std::string_view text, std::string_view file_name,
                       const std::function<Result<>(const Line&)>& visit) {
  text = without_byte_order_mark(text);
  for (size_t number = 1; !text.empty(); ++number) {
    const auto* end = std::find_if(text.begin(), text.end(), [](char byte) { return byte == '\n' || byte == '\r'; });
    const Line line{std::string_view(text.begin(), end), number};
    text.remove_prefix(line.text.size());
    // A terminal log of a CRLF stream ends its lines in CR CR LF.
    if (text.starts_with("\r\r\n")) text.remove_prefix(1);
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    Result<> result = check_is_text(line.text);
    if (!result) return fail("{}:{}: {}", file_name, number, result.error().message);
    result = visit(line);
    if (!result) return fail("{}:{}: {}{}", file_name, number, result.error().message, hint_at_unseen(line.text));
  }
  return {};
}

}  // namespace ibx
