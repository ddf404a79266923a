#include "sim/agent.h"

#include "sim/fabric.h"
#include "sim/performance_agent.h"
#include "sim/subnet_administrator.h"
#include "sim/vendor_agent.h"

namespace ibx::sim {

Mad response_to(const Mad& request, uint16_t status) {
  const Method asked = request.get(Mad::method);
  Mad response = request;
  response.set(Mad::method, asked == Method::set ? Method::get_response : static_cast<Method>(raw(asked) | 0x80));
  response.set(Mad::status_word, status);
  if (request.get(Mad::mad_class) == MadClass::directed_smp) response.set(Mad::returning, true);
  return response;
}

void install_standard_agents(Fabric& fabric) {
  fabric.install(MadClass::performance, std::make_unique<PerformanceAgent>(fabric));
  fabric.install(MadClass::sa, std::make_unique<SubnetAdministrator>(fabric));
  fabric.install(MadClass::nvidia, std::make_unique<VendorAgent>(fabric));
}

}  // namespace ibx::sim
