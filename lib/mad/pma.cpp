#include "mad/pma.h"

namespace ibx {
namespace {

Request pma_request(const Endpoint& to, Method method, const PmaAttribute& attribute, const PmaData& data) {
  Request request{to, Mad::request(MadClass::performance, method, attribute.id), Target::node(raw(to.lid))};
  request.mad.set_bytes(Mad::performance_data, data.bytes);
  return request;
}

}  // namespace

Request pma_get(const Endpoint& to, const PmaAttribute& attribute, PortNumber port) {
  return pma_request(to, Method::get, attribute, PmaData().set(PmaData::port_select, port));
}

Request pma_set(const Endpoint& to, const PmaAttribute& attribute, const PmaData& data) {
  return pma_request(to, Method::set, attribute, data);
}

Result<> check_can_route_by_lid(const LocalPort& port) {
  if (!port.link_up()) return fail("the link of {} is down", to_string(port.name));
  if (port.active() && is_unicast(port.lid)) return {};
  return fail("no subnet manager has set up {} (it is {}{}), and counters cannot be read without one: start an SM",
              to_string(port.name), to_string(port.state), is_unicast(port.lid) ? "" : ", with no LID");
}

}  // namespace ibx
