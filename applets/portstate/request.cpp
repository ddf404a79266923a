#include "applets/portstate/request.h"

#include <algorithm>

#include "base/text.h"
#include "model/naming/port_list.h"

namespace ibx::applets::portstate {
namespace {

Result<PortAction> parse_action(std::string_view word) {
  if (word == "enable") return PortAction::enable;
  if (word == "disable") return PortAction::disable;
  if (word == "reset") return PortAction::reset;
  return usage_error("'{}' is not enable, disable or reset", word);
}

}  // namespace

Result<Request> parse_request(std::span<const std::string> words, AddressForm form) {
  Request request;
  for (; words.size() >= 2; words = words.subspan(2)) {
    const std::set<PortNumber> numbers =
        words[1] == "all" ? std::set<PortNumber>() : IBX_TRY(parse_port_list(words[1]));
    // Other tools ignore a route's first entry; here that would change a port of the wrong node.
    if (form == AddressForm::directed && trim(split(words[0], ',').front()) != "0") {
      return usage_error("a directed route begins with 0, as in 0,1,7, and '{}' does not", words[0]);
    }
    const TypedAddress typed = IBX_TRY(parse_address(words[0], form));
    if (std::holds_alternative<CombinedRoute>(typed)) return usage_error("a combined route will not do here");
    request.nodes.push_back({words[0], typed, numbers});
  }
  if (words.empty()) return request;
  request.action = IBX_TRY(parse_action(words[0]));
  request.action_word = words[0];
  return request;
}

std::vector<std::string> operands_in_reverse(std::span<const LinkEnd> ports) {
  std::vector<std::pair<Guid, std::set<PortNumber>>> nodes;
  std::for_each(ports.rbegin(), ports.rend(), [&nodes](const LinkEnd& port) {
    auto node = std::ranges::find_if(nodes, [&port](const auto& one) { return one.first == port.guid; });
    if (node == nodes.end()) node = nodes.insert(node, {port.guid.value(), {}});
    node->second.insert(port.port.value());
  });
  std::vector<std::string> words;
  for (const auto& [guid, numbers] : nodes) words.insert(words.end(), {to_string(guid), to_port_list(numbers)});
  return words;
}

}  // namespace ibx::applets::portstate
