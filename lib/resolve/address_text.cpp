#include "resolve/address_text.h"

#include "base/text.h"

namespace ibx {
namespace {

Result<Guid> read_guid(std::string_view text) {
  const auto guid = parse_guid(text);
  if (!guid || *guid == Guid{}) return fail("'{}' is not a GUID such as 0x0002c90300000010", text);
  return *guid;
}

Result<Route> read_route(std::string_view text) {
  const auto route = parse_route(text);
  if (!route) return fail("'{}' is not a directed route such as 0,1,7, of at most {} hops", text, Route::max_hops);
  return *route;
}

Result<CombinedRoute> read_combined(std::string_view text) {
  const auto words = split_words(text);
  if (words.size() != 2) return fail("'{}' is not a combined route, which is a LID and a route such as 6 0,12", text);
  const Lid start = IBX_TRY(parse_unicast_lid(words[0]));
  return CombinedRoute{start, IBX_TRY(read_route(words[1]))};
}

Result<TypedAddress> read_by_spelling(std::string_view text) {
  if (text.empty()) return fail("the address is empty");
  if (const auto number = parse_u64(text); number && *number <= raw(permissive_lid)) return parse_unicast_lid(text);
  if (parse_guid(text)) return read_guid(text);
  if (const auto gid = parse_gid(text)) return *gid;
  if (text.starts_with("0,")) return read_route(text);
  return NodeName{std::string(text)};
}

}  // namespace

Result<Lid> parse_unicast_lid(std::string_view text) {
  const auto number = parse_number<uint16_t>(trim(text));
  if (!number || !is_unicast(Lid{*number})) {
    return fail("'{}' is not a port's LID, which lies between 1 and {}", text, raw(last_unicast_lid));
  }
  return Lid{*number};
}

Result<TypedAddress> parse_address(std::string_view text, AddressForm form) {
  text = trim(text);
  switch (form) {
    case AddressForm::lid:
      return parse_unicast_lid(text);
    case AddressForm::guid:
      return read_guid(text);
    case AddressForm::directed:
      return read_route(text);
    case AddressForm::combined:
      return read_combined(text);
    default:
      return read_by_spelling(text);
  }
}

}  // namespace ibx
