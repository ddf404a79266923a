// Known faults, which an operator has listed so that only new ones are reported.
#pragma once

#include <span>

#include "base/file.h"
#include "check/finding.h"

namespace ibx::check {

// Each line is a kind or a severity, a place, or both: `slow_link "leaf2" port 3`. So is the first line of a finding.
class IgnoreList {
 public:
  static constexpr size_t max_file_size = mebibyte;
  static constexpr size_t max_entries = 10'000;

  static Result<IgnoreList> parse(std::string_view text, std::string_view file_name);
  static Result<IgnoreList> load(const std::string& path);

  // Moves the findings that it covers to `ignored`. Gives a message for each entry that fits no finding.
  std::vector<std::string> apply(std::span<Verdict> verdicts) const;

  struct Place {
    std::string node;  // a name or a GUID
    std::optional<PortNumber> port;
  };
  struct Entry {
    std::optional<Kind> kind;
    std::optional<Severity> worst;
    std::string where;          // the rest of the line, which may begin with a finding's subject
    std::vector<Place> places;  // what `where` says, if it is a place or the two ends of a link
    size_t line = 0;
  };

 private:
  std::string file_name_;
  std::vector<Entry> entries_;
};

std::optional<Severity> parse_severity(std::string_view name);

}  // namespace ibx::check
