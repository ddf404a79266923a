#include "model/naming/host_list.h"

#include <algorithm>

#include "base/text.h"

namespace ibx {
namespace {

struct NumberedName {
  std::string stem;
  size_t digits = 0;  // 0 where the name does not end in a number
  uint64_t number = 0;
  friend auto operator<=>(const NumberedName&, const NumberedName&) = default;
};

NumberedName split_number(const std::string& name) {
  constexpr size_t most_digits = 9;  // Slurm keeps the number in 32 bits on some systems
  const size_t start = name.find_last_not_of("0123456789") + 1;
  const size_t digits = name.size() - start;
  if (digits == 0 || digits > most_digits || start == 0) return {name};
  return {name.substr(0, start), digits, parse_u64(std::string_view(name).substr(start), 10).value_or(0)};
}

// The names share a stem and a number of digits, and are sorted.
std::string fold_numbers(std::span<const NumberedName> family) {
  const auto text = [](const NumberedName& name) { return fmt::format("{:0{}}", name.number, name.digits); };
  if (family[0].digits == 0) return family[0].stem;
  if (family.size() == 1) return family[0].stem + text(family[0]);
  std::vector<std::string> ranges;
  for (size_t first = 0, last = 0; first < family.size(); first = ++last) {
    while (last + 1 < family.size() && family[last + 1].number == family[last].number + 1) ++last;
    ranges.push_back(last == first ? text(family[first]) : text(family[first]) + "-" + text(family[last]));
  }
  return fmt::format("{}[{}]", family[0].stem, join(ranges, ","));
}

Failed too_many_names(std::string_view item, size_t limit) {
  return usage_error("'{}' stands for more than {} names", item, limit);
}

}  // namespace

Result<std::vector<std::string>> expand_numbers(std::string_view ranges, std::string_view item, size_t limit) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = parse_number<uint32_t>(trim(ends.front()), 10);
    const auto last = parse_number<uint32_t>(trim(ends.back()), 10);
    if (ends.size() > 2 || !first || !last || *first > *last) {
      return usage_error("'{}' in '{}' is not a number or a rising range such as 01-16", range, item);
    }
    if (numbers.size() + (*last - *first) >= limit) return too_many_names(item, limit);
    for (uint64_t number = *first; number <= *last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, trim(ends.front()).size()));
    }
  }
  return numbers;
}

std::string to_host_list(std::vector<std::string> names) {
  std::vector<NumberedName> sorted;
  std::ranges::transform(names, std::back_inserter(sorted), split_number);
  std::ranges::sort(sorted);
  names.clear();
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if(first, sorted.end(), [&](const NumberedName& name) {
      return name.stem != first->stem || name.digits != first->digits;
    });
    names.push_back(fold_numbers({first, end}));
    first = end;
  }
  return join(names, ",");
}

std::vector<std::string_view> split_host_list(std::string_view list) {
  std::vector<std::string_view> items;
  bool in_brackets = false;
  for (size_t start = 0, at = 0; at <= list.size(); ++at) {
    if (at < list.size() && (list[at] == '[' || list[at] == ']')) in_brackets = list[at] == '[';
    if (at < list.size() && (list[at] != ',' || in_brackets)) continue;
    if (const auto item = trim(list.substr(start, at - start)); !item.empty()) items.push_back(item);
    start = at + 1;
  }
  return items;
}

Result<std::vector<std::string>> expand_ranges(std::string_view item) {
  std::vector<std::string> names{""};
  for (std::string_view rest = item; !rest.empty();) {
    const size_t close = rest.find(']');
    const size_t open = close == std::string_view::npos ? close : rest.rfind('[', close);
    const auto inside = open == std::string_view::npos ? "" : rest.substr(open + 1, close - open - 1);
    const size_t taken = close == std::string_view::npos ? rest.size() : close + 1;
    if (inside.empty() || inside.find_first_not_of("0123456789,- ") != std::string_view::npos) {
      for (std::string& name : names) name += rest.substr(0, taken);
    } else {
      const auto numbers = IBX_TRY(expand_numbers(inside, item, max_host_list_names));
      if (names.size() * numbers.size() > max_host_list_names) return too_many_names(item, max_host_list_names);
      std::vector<std::string> longer;
      for (const std::string& name : names) {
        for (const std::string& number : numbers) {
          longer.push_back(fmt::format("{}{}{}", name, rest.substr(0, open), number));
        }
      }
      names = std::move(longer);
    }
    rest.remove_prefix(taken);
  }
  return names;
}

}  // namespace ibx
