#include "report/styled_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace ibx {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

}  // namespace

size_t width_of(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text.size();
  // fmt knows which characters are wide, and shows it in how much it pads.
  const size_t ample = 2 * text.size();
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

std::string_view clip(std::string_view text, size_t width) {
  size_t end = 0;
  for (size_t used = 0; end < text.size();) {
    size_t next = end + 1;
    while (next < text.size() && continues_character(text[next])) ++next;
    used += width_of(text.substr(end, next - end));
    if (used > width) break;
    end = next;
  }
  return text.substr(0, end);
}

std::vector<std::string_view> wrap(std::string_view text, size_t width) {
  std::vector<std::string_view> pieces;
  for (size_t fits = clip(text, width).size(); fits != 0 && fits < text.size(); fits = clip(text, width).size()) {
    const size_t blank = text.rfind(' ', fits);
    const bool at_blank = blank != std::string_view::npos && blank != 0;
    pieces.push_back(text.substr(0, at_blank ? blank : fits));
    text.remove_prefix(at_blank ? blank + 1 : fits);
  }
  pieces.push_back(text);
  return pieces;
}

StyledText& StyledText::add(std::string_view text, Style style) {
  const std::string safe = without_controls(text);
  if (spans_.empty() || spans_.back().style != style) spans_.push_back({"", style});
  spans_.back().text += safe;
  width_ += width_of(safe);
  return *this;
}

StyledText& StyledText::add(const StyledText& other) {
  for (const Span& span : other.spans_) add(span.text, span.style);
  return *this;
}

StyledText& StyledText::pad_to(size_t width, Style style) {
  return add(std::string(width - std::min(width, width_), ' '), style);
}

StyledText& StyledText::clip_to(size_t width) {
  if (width_ <= width) return *this;
  StyledText clipped;
  for (const Span& span : spans_) {
    const std::string_view part = clip(span.text, width - std::min(width, clipped.width_));
    clipped.add(part, span.style);
    if (part.size() < span.text.size()) break;
  }
  return *this = std::move(clipped);
}

std::string StyledText::text() const {
  std::string all;
  for (const Span& span : spans_) all += span.text;
  all.erase(all.find_last_not_of(' ') + 1);
  return all;
}

std::string StyledText::styled(bool with_colour) const {
  std::string all;
  for (const Span& span : spans_) {
    const std::string_view code = ansi_code(span.style, with_colour);
    all += code.empty() ? span.text : fmt::format("\x1b[{}m{}\x1b[m", code, span.text);
  }
  return all;
}

}  // namespace ibx
