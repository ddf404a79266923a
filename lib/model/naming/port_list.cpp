#include "model/naming/port_list.h"

#include "base/text.h"

namespace ibx {

bool looks_like_port_list(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789,-[] ") == std::string_view::npos;
}

Result<std::set<PortNumber>> parse_port_list(std::string_view text) {
  const bool has_brackets = text.starts_with('[') && text.ends_with(']');
  std::set<PortNumber> ports;
  for (const std::string_view range : split(has_brackets ? text.substr(1, text.size() - 2) : text, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_number<PortNumber>(trim(ends.front()), 10);
    const auto last = parse_number<PortNumber>(trim(ends.back()), 10);
    if (ends.size() > 2 || !first || !last || *first > *last) {
      return usage_error("'{}' is not a port number from 0 to 255, or a list such as 1-4,7", text);
    }
    for (unsigned number = *first; number <= *last; ++number) ports.insert(static_cast<PortNumber>(number));
  }
  return ports;
}

std::string to_port_list(const std::set<PortNumber>& ports) {
  std::vector<std::string> ranges;
  for (auto first = ports.begin(); first != ports.end();) {
    auto last = first;
    while (std::next(last) != ports.end() && *std::next(last) == *last + 1) ++last;
    ranges.push_back(first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = std::next(last);
  }
  return join(ranges, ",");
}

}  // namespace ibx
