#include "acm/client/host_list.h"

#include "base/text.h"
#include "model/naming/host_list.h"

namespace ibx::acm {
namespace {

using Names = std::vector<std::string>;

Failed list_too_long() { return fail("more than {} addresses", max_host_list); }

// Takes one item, up to a comma outside brackets, from the front of `rest`.
Result<Names> expand_item(std::string_view& rest) {
  Names names{""};
  while (true) {
    const size_t special = std::min(rest.find_first_of(",[]"), rest.size());
    for (std::string& name : names) name += trim(rest.substr(0, special));
    rest.remove_prefix(special);
    if (rest.empty() || rest.front() == ',') return names;

    const size_t closing = rest.find(']');
    if (rest.front() == ']' || closing == std::string_view::npos) return fail("the brackets do not match");
    const Names numbers =
        IBX_TRY(expand_numbers(rest.substr(1, closing - 1), rest.substr(0, closing + 1), max_host_list));
    rest.remove_prefix(closing + 1);
    if (names.size() * numbers.size() > max_host_list) return list_too_long();
    for (const std::string& stem : std::exchange(names, {})) {
      for (const std::string& number : numbers) names.push_back(stem + number);
    }
  }
}

}  // namespace

Result<std::vector<std::string>> expand_host_list(std::string_view list) {
  Names all;
  while (!list.empty()) {
    Names names = IBX_TRY(expand_item(list));
    if (all.size() + names.size() > max_host_list) return list_too_long();
    for (std::string& name : names) {
      if (!name.empty()) all.push_back(std::move(name));
    }
    list.remove_prefix(list.empty() ? 0 : 1);
  }
  if (all.empty()) return fail("the list is empty");
  return all;
}

}  // namespace ibx::acm
