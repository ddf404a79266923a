#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ibx {

// Shortens names so that they can still be told apart: it first cuts what all names of one pattern have in common.
class NameShortener {
 public:
  void add(std::string_view name);

  // At most `length` characters, with `mark` in place of each part that was cut.
  [[nodiscard]] std::string shortened(std::string_view name, size_t length, char mark) const;

 private:
  struct Pattern {
    std::vector<std::string> parts;  // of the first name
    std::vector<bool> varies;
  };
  std::unordered_map<std::string, Pattern> patterns_;
};

}  // namespace ibx
