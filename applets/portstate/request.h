#pragma once

#include <set>

#include "node/port_control.h"
#include "resolve/address_text.h"

namespace ibx::applets::portstate {

// The operands: ADDRESS PORTS [ADDRESS PORTS]... [ACTION]
struct Request {
  struct Ports {
    std::string address;
    TypedAddress typed;
    std::set<PortNumber> numbers;  // empty for all trunks
  };

  std::vector<Ports> nodes;
  std::optional<PortAction> action;
  std::string action_word;

  [[nodiscard]] bool takes_down() const { return action && action != PortAction::enable; }
  [[nodiscard]] bool is_of_one_port() const { return nodes.size() == 1 && nodes.front().numbers.size() == 1; }
};

Result<Request> parse_request(std::span<const std::string> words, AddressForm form);

// The operands that name these ports by their nodes' GUIDs, the last port first.
std::vector<std::string> operands_in_reverse(std::span<const LinkEnd> ports);

}  // namespace ibx::applets::portstate
