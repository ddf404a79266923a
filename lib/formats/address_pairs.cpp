#include "formats/address_pairs.h"

#include "base/lines.h"
#include "base/text.h"

namespace ibx {

Result<std::vector<AddressPair>> parse_address_pairs(std::string_view text, std::string_view file_name) {
  std::vector<AddressPair> pairs;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    const auto words = split_words(line.text.substr(0, line.text.find('#')));
    if (words.empty()) return {};
    if (words.size() == 1) return fail("a line needs two addresses, a source and a destination");
    const std::vector<std::string> rest(words.begin() + 2, words.end());
    pairs.push_back({line.number, std::string(words[0]), std::string(words[1]), join(rest, " ")});
    return {};
  }));
  return pairs;
}

}  // namespace ibx
