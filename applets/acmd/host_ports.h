#pragma once

#include "acm/service/port_set.h"

namespace ibx::applets::acmd {

// The InfiniBand ports that `vias` name, or all. A port of this host may appear later; an embedded fabric is opened
// here, so that a mistake in its name or file is an error.
Result<acm::PortSource> host_ports(EventLoop& loop, std::vector<std::string> vias, const acm::Log& log);

}  // namespace ibx::applets::acmd
