#pragma once

#include "mad/engine.h"
#include "wire/route.h"

namespace ibx {

// Where an SMP goes: to a LID, along a directed route, or to a LID and then along a route.
struct SmpAddress {
  Lid lid{};  // zero for a purely directed route
  std::optional<Route> route;
  Lid own_lid{};  // of the local port; only a combined route needs it

  static SmpAddress by_lid(Lid lid) { return {lid, std::nullopt, {}}; }
  static SmpAddress directed(const Route& route) { return {{}, route, {}}; }
  static SmpAddress combined(Lid own_lid, Lid lid, const Route& route) { return {lid, route, own_lid}; }
};

// For messages: "LID 5", "route 0,1,7", "LID 5, then route 0,3".
std::string to_string(const SmpAddress& address);

// The target is the node at that address; a caller that knows the node's GUID should put that in its place.
Request smp_get(const SmpAddress& to, uint16_t attribute, uint32_t modifier = 0);
Request smp_set(const SmpAddress& to, uint16_t attribute, uint32_t modifier, Bytes data);

template <typename Attribute>
Attribute smp_data(const Reply& reply) {
  return Attribute::from(reply.mad.get_bytes(Mad::smp_data));
}

// For one-shot commands: one Get, waited for.
template <typename Attribute>
MadResult<Attribute> read_attribute(Engine& engine, const SmpAddress& from, uint32_t modifier = 0) {
  return engine.call(smp_get(from, Attribute::id, modifier)).map(smp_data<Attribute>);
}

}  // namespace ibx
