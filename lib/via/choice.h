#pragma once

#include <span>
#include <string>
#include <vector>

#include "port/local_ports.h"

namespace ibx {

// What `--via` names, and what can be opened: a port of this host or an embedded fabric.
struct PortChoice {
  std::string via;                // "mlx5_0:1", or the whole "sim:..." text
  std::optional<LocalPort> port;  // none for an embedded fabric
  // Where no port was named: the next best, in case `port` cannot be opened.
  std::vector<LocalPort> others;
};

bool names_simulation(std::string_view via);

// Each `--via` is DEVICE, DEVICE:PORT, :PORT, a port GUID, "all" or "sim..."; with none, the default port.
// Gives only InfiniBand ports whose link is up, each once; else says what is wrong and what to do.
Result<std::vector<PortChoice>> choose_ports(std::span<const std::string> vias, const LocalPorts& host = LocalPorts());

// For those who list ports or wait for them: the ports that one `--via` names, in any state, Ethernet too.
// A DEVICE gives all its ports.
Result<std::vector<LocalPort>> ports_named(std::string_view via, const LocalPorts::Listing& listing);

// Why the port cannot be used and what to do about it; success if it can.
Result<> check_usable(const LocalPort& port);

}  // namespace ibx
