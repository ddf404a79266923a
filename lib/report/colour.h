#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/output.h"

namespace ibx {

enum class Style : uint8_t {
  plain,
  bold,
  faint,
  heading,
  chosen_heading,
  good,
  warning,
  bad,
  bold_good,
  bold_warning,
  bold_notice,
};

// The parameters of the ANSI sequence that selects a style; empty where it needs none.
std::string_view ansi_code(Style style, bool with_colour);

// Whether `out` is a terminal, and NO_COLOR does not object.
bool takes_colour(const Output& out);

// Gives text with its control characters masked, in a style if there is colour and else bare.
class Painter {
 public:
  explicit Painter(const Output& out) : with_colour_(takes_colour(out)) {}

  std::string operator()(Style style, std::string_view text) const;

 private:
  bool with_colour_;
};

}  // namespace ibx
