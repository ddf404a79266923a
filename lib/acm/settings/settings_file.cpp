#include "acm/settings/settings_file.h"

#include <algorithm>

#include "base/lines.h"
#include "base/text.h"

namespace ibx::acm {

Result<> for_each_setting(std::string_view text, std::string_view file_name, Warnings& warnings,
                          const std::function<Result<>(Words)>& visit) {
  constexpr size_t max_warnings = 20;
  size_t bad_lines = 0;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    std::vector<std::string_view> words = split_words(line.text);
    words.erase(std::find_if(words.begin(), words.end(), [](std::string_view word) { return word.starts_with('#'); }),
                words.end());
    if (words.empty()) return {};
    const Result<> taken = visit(words);
    if (!taken && ++bad_lines <= max_warnings) {
      warnings.push_back(fmt::format("{}:{}: {}{}; line ignored", file_name, line.number, taken.error().message,
                                     hint_at_unseen(line.text)));
    }
    return {};
  }));
  if (bad_lines > max_warnings) {
    warnings.push_back(fmt::format("{}: {} ignored", file_name, count_of(bad_lines - max_warnings, "more line")));
  }
  return {};
}

}  // namespace ibx::acm
