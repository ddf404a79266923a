#include "mad/nvidia.h"

namespace ibx::nvidia {
namespace {

// An early resend would be a second request at a node that is merely slow, as it is when it reads a module.
Request vendor_get(const Agent& agent, uint16_t attribute, uint32_t modifier) {
  return {agent.endpoint, Mad::request(MadClass::nvidia, Method::get, attribute, modifier).set(vs_key, agent.key),
          Target::node(raw(agent.node)), Resend::after_timeout};
}

}  // namespace

Request get_general_info(const Agent& agent) { return vendor_get(agent, GeneralInfo::id, 0); }

Request get_register(const Agent& agent, uint16_t register_id, const Selector& selector) {
  PortIndex index;
  index.set(PortIndex::local_port, selector.port).set(PortIndex::numbering, selector.by_infiniband_number ? 1 : 0);
  if (register_id == ppcnt_id) index.set(PortIndex::group, selector.group);
  if (register_id == pddr_id) {
    index.set(PortIndex::page, selector.page).set(PortIndex::power_unit, selector.in_microwatts ? 1 : 0);
  }
  if (register_id == FanSpeed::id) index.bytes = FanSpeed().set(FanSpeed::tachometer, selector.tachometer).bytes;
  Request request = vendor_get(agent, access_register_id, register_id);
  request.mad.set_bytes(register_data, index.bytes);
  return request;
}

}  // namespace ibx::nvidia
