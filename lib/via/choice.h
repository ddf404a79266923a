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
  // Why this port is passed over, though it may lead to a fabric: it has been up and is down, or sysfs cannot show it.
  std::optional<Error> missed;
};

// What a command asks of its port.
struct PortNeeds {
  bool smps = true;    // ports that have QP0 come first
  bool link = true;    // false where the local adapter may be the one asked: a port that is down is the last resort
  bool waits = false;  // the command reports on ports that are down, so it goes on even if none is up
};

bool names_simulation(std::string_view via);

// Each `--via` is DEVICE, DEVICE:PORT, :PORT, a port GUID, "all" or "sim..."; with none, the default port. Gives
// InfiniBand ports that meet the needs, each once, followed by the ports that had to be passed over (see
// PortChoice::missed). With "all" that is every such port, and otherwise only those that would have been chosen if they
// were up. An error says what is wrong and what to do.
Result<std::vector<PortChoice>> choose_ports(std::span<const std::string> vias, const LocalPorts& host = LocalPorts(),
                                             PortNeeds needs = {});

// For those who list ports or wait for them: the ports that one `--via` names, in any state, Ethernet too.
// A DEVICE gives all its ports.
Result<std::vector<LocalPort>> ports_named(std::string_view via, const LocalPorts::Listing& listing);

// Of the ports that `via` covers, those that lead into a cluster. A GPU board's management bridge counts only where
// its device or GUID was named.
Result<std::vector<LocalPort>> cluster_ports_named(std::string_view via, const LocalPorts::Listing& listing);

// Why the port cannot be used and what to do about it; success if it can.
Result<> check_usable(const LocalPort& port);

}  // namespace ibx
