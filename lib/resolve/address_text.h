#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "wire/route.h"

namespace ibx {

// How to read what a person typed.
enum class AddressForm : uint8_t {
  by_spelling,  // a small number is a LID, a large one a GUID, "0,1,7" a route; else a GID or a name
  lid,
  guid,
  directed,
  combined,  // "LID ROUTE"
};

struct CombinedRoute {
  Lid start{};
  Route route;
  friend bool operator==(const CombinedRoute&, const CombinedRoute&) = default;
};

struct NodeName {
  std::string text;
  friend bool operator==(const NodeName&, const NodeName&) = default;
};

using TypedAddress = std::variant<Lid, Guid, Gid, Route, CombinedRoute, NodeName>;

Result<TypedAddress> parse_address(std::string_view text, AddressForm form = AddressForm::by_spelling);
Result<Lid> parse_unicast_lid(std::string_view text);

}  // namespace ibx
