#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/colour.h"

namespace ibx {

// The columns that UTF-8 text takes on a terminal.
size_t width_of(std::string_view text);
// The longest start of the text that fits.
std::string_view clip(std::string_view text, size_t width);
// Breaks text at blanks where it can. Gives at least one piece.
std::vector<std::string_view> wrap(std::string_view text, size_t width);

// One line of styled text. Control characters in what is added are masked.
class StyledText {
 public:
  StyledText() = default;
  explicit StyledText(std::string_view text, Style style = Style::plain) { add(text, style); }

  StyledText& add(std::string_view text, Style style = Style::plain);
  StyledText& add(const StyledText& other);
  StyledText& pad_to(size_t width, Style style = Style::plain);
  StyledText& clip_to(size_t width);

  [[nodiscard]] size_t width() const { return width_; }
  // Without styles, or blanks at the end.
  [[nodiscard]] std::string text() const;
  // With ANSI escape sequences.
  [[nodiscard]] std::string styled(bool with_colour) const;

 private:
  struct Span {
    std::string text;
    Style style;
  };

  std::vector<Span> spans_;
  size_t width_ = 0;
};

}  // namespace ibx
