#include "wire/route.h"

#include "base/text.h"

namespace ibx {

std::optional<Route> Route::then(PortNumber port) const {
  if (hops_ == max_hops) return std::nullopt;
  Route longer = *this;
  longer.ports_[longer.hops_++] = port;
  return longer;
}

Route first_hops(const Route& route, size_t hops) {
  Route part;
  for (const PortNumber port : route.ports().first(hops)) part = part.then(port).value_or(part);
  return part;
}

std::string to_string(const Route& route) {
  std::string text = "0";
  for (const PortNumber port : route.ports()) text += "," + std::to_string(port);
  return text;
}

std::optional<Route> parse_route(std::string_view text) {
  if (text.ends_with(',')) text.remove_suffix(1);  // as a script's loop leaves it
  const auto entries = split(text, ',');
  std::optional<Route> route;
  for (const std::string_view entry : entries) {
    const auto port = parse_number<PortNumber>(trim(entry));
    if (!port) return std::nullopt;
    route = route ? route->then(*port) : Route();
    if (!route) return std::nullopt;
  }
  return route;
}

}  // namespace ibx
