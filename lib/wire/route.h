#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace ibx {

// A directed route: the port to leave by at each hop. The empty route is the local node.
class Route {
 public:
  static constexpr size_t max_hops = 63;

  [[nodiscard]] size_t hops() const { return hops_; }
  [[nodiscard]] std::span<const PortNumber> ports() const { return {ports_.data(), hops_}; }

  // One hop longer; nothing where that would pass max_hops.
  [[nodiscard]] std::optional<Route> then(PortNumber port) const;

  friend bool operator==(const Route&, const Route&) = default;

 private:
  std::array<PortNumber, max_hops> ports_{};
  uint8_t hops_ = 0;
};

// The start of a route; `hops` must not be more than it has.
Route first_hops(const Route& route, size_t hops);

// As the stock tools write it, after an entry that is not used: "0,1,7".
std::string to_string(const Route& route);
std::optional<Route> parse_route(std::string_view text);

}  // namespace ibx
