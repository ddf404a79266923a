#include "report/colour.h"

#include <array>
#include <cstdlib>

#include "base/enum_rows.h"
#include "base/ids.h"
#include "base/text.h"

namespace ibx {
namespace {

struct StyleCodes {
  Style key;
  std::string_view with_colour, without_colour;
};

constexpr auto style_codes = std::to_array<StyleCodes>({
    {Style::plain, "", ""},
    {Style::bold, "1", "1"},
    {Style::faint, "2", "2"},
    {Style::heading, "7", "7"},
    {Style::chosen_heading, "1;7;36", "1;4"},
    {Style::good, "32", ""},
    {Style::warning, "33", ""},
    {Style::bad, "1;31", "1"},
    {Style::bold_good, "1;32", "1"},
    {Style::bold_warning, "1;33", "1"},
    {Style::bold_notice, "1;36", "1"},
});
static_assert(has_row_for_each(style_codes, raw(Style::bold_notice) + 1));

}  // namespace

std::string_view ansi_code(Style style, bool with_colour) {
  const StyleCodes& codes = style_codes[raw(style)];
  return with_colour ? codes.with_colour : codes.without_colour;
}

bool takes_colour(const Output& out) {
  const char* const no_colour = std::getenv("NO_COLOR");
  return out.is_terminal() && (no_colour == nullptr || *no_colour == '\0');
}

std::string Painter::operator()(Style style, std::string_view text) const {
  if (!with_colour_ || style == Style::plain) return without_controls(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", ansi_code(style, true), without_controls(text));
}

}  // namespace ibx
