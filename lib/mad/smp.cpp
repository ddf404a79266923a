#include "mad/smp.h"

namespace ibx {
namespace {

Request smp_request(const SmpAddress& to, Method method, uint16_t attribute, uint32_t modifier) {
  Request request{.to = {.lid = to.lid, .qp = 0, .qkey = 0},
                  .mad = Mad::request(to.route ? MadClass::directed_smp : MadClass::smp, method, attribute, modifier),
                  .target = Target::node(raw(to.lid))};
  if (!to.route) return request;
  const bool combined = to.lid != Lid{};
  if (!combined) request.to.lid = permissive_lid;
  request.mad.set(Mad::hop_count, static_cast<uint8_t>(to.route->hops()))
      .set(Mad::directed_source, combined ? to.own_lid : permissive_lid)
      .set(Mad::directed_destination, permissive_lid)
      .set_bytes(Mad::initial_path, to.route->ports());
  for (const PortNumber port : to.route->ports()) request.target.id = (request.target.id + 1) * 65599 + port;
  return request;
}

}  // namespace

std::string to_string(const SmpAddress& address) {
  if (!address.route) return fmt::format("LID {}", raw(address.lid));
  if (address.lid == Lid{}) return "route " + to_string(*address.route);
  return fmt::format("LID {}, then route {}", raw(address.lid), to_string(*address.route));
}

Request smp_get(const SmpAddress& to, uint16_t attribute, uint32_t modifier) {
  return smp_request(to, Method::get, attribute, modifier);
}

Request smp_set(const SmpAddress& to, uint16_t attribute, uint32_t modifier, Bytes data) {
  Request request = smp_request(to, Method::set, attribute, modifier);
  request.mad.set_bytes(Mad::smp_data, data);
  return request;
}

}  // namespace ibx
