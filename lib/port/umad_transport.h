#pragma once

#include <memory>

#include "port/local_ports.h"
#include "port/transport.h"

namespace ibx {

// Opens a listed port through the kernel's umad devices.
Result<std::unique_ptr<Transport>> open_umad_port(EventLoop& loop, const LocalPorts& host, const LocalPort& port);

}  // namespace ibx
