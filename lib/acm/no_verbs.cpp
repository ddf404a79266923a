// Takes the place of verbs/ in a build with IBX_VERBS=OFF.
#include "acm/verbs/verbs_port.h"

namespace ibx::acm {

Result<std::unique_ptr<VerbsPort>> open_verbs_port(EventLoop& /*loop*/, const PortName& /*name*/,
                                                   VerbsPort::OnEvent /*on_event*/) {
  return fail("this build of ibx has no libibverbs");
}

}  // namespace ibx::acm
