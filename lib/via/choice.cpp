#include "via/choice.h"

#include <algorithm>

#include "base/text.h"

namespace ibx {
namespace {

Failed no_device(const LocalPorts::Listing& listing) {
  if (!listing.broken.empty()) return fail("no working InfiniBand device: {}", join(listing.broken, "; "));
  return fail(
      "no InfiniBand device: load the adapter's driver (such as 'modprobe mlx5_ib'), or try '--via sim' for a "
      "simulated fabric");
}

std::string real_names(const LocalPorts::Listing& listing) {
  std::vector<std::string> names;
  for (const LocalPort& port : listing.ports) {
    names.push_back(to_string(port.name) + (port.is_infiniband ? "" : " (Ethernet)"));
  }
  return join(names, ", ");
}

// DEVICE, DEVICE:PORT, :PORT or a port GUID.
bool has_name(const LocalPort& port, std::string_view via) {
  if (via == "all") return true;
  if (port.gid.guid != Guid{} && parse_guid(via) == port.gid.guid) return true;
  const size_t colon = via.rfind(':');
  const std::string_view device = via.substr(0, colon);
  const auto fits = [&](const PortName& name) {
    return (device.empty() || device == name.device) &&
           (colon == std::string_view::npos || parse_number<PortNumber>(via.substr(colon + 1), 10) == name.number);
  };
  return fits(port.name) || (!device.empty() && port.smi && fits(*port.smi));
}

// Active ports first, then those that wait for a subnet manager.
Result<std::vector<LocalPort>> usable_among(const std::vector<LocalPort>& ports) {
  std::vector<LocalPort> usable;
  std::copy_if(ports.begin(), ports.end(), std::back_inserter(usable),
               [](const LocalPort& port) { return check_usable(port).has_value(); });
  std::stable_partition(usable.begin(), usable.end(), [](const LocalPort& port) { return port.active(); });
  if (!usable.empty()) return usable;
  const auto infiniband =
      std::find_if(ports.begin(), ports.end(), [](const LocalPort& port) { return port.is_infiniband; });
  const Error why = check_usable(infiniband != ports.end() ? *infiniband : ports.front()).error();
  return ports.size() == 1 ? Failed(why) : fail("no InfiniBand port has a link: {}", why.message);
}

}  // namespace

bool names_simulation(std::string_view via) { return via == "sim" || via.starts_with("sim:"); }

Result<> check_usable(const LocalPort& port) {
  const std::string name = to_string(port.name);
  if (!port.is_infiniband) {
    return fail("{} is an Ethernet port, which has no subnet to manage; choose an InfiniBand port with --via", name);
  }
  if (port.link_up()) return {};
  if (port.physical_state == PhysicalState::disabled) {
    return fail("{} is down because it is disabled; enable it, or reload its driver", name);
  }
  return fail("{} is down ({}); check its cable, and that the port at the other end is on", name,
              to_string(port.physical_state));
}

Result<std::vector<LocalPort>> ports_named(std::string_view via, const LocalPorts::Listing& listing) {
  if (listing.ports.empty()) return no_device(listing);
  std::vector<LocalPort> named;
  std::copy_if(listing.ports.begin(), listing.ports.end(), std::back_inserter(named),
               [via](const LocalPort& port) { return has_name(port, via); });
  if (!named.empty()) return named;
  for (const std::string& problem : listing.broken) {
    if (problem.starts_with(std::string(via) + " ") || problem.starts_with(std::string(via) + ":"))
      return fail("{}", problem);
  }
  return fail("there is no port '{}'; this host has {}", via, real_names(listing));
}

Result<std::vector<PortChoice>> choose_ports(std::span<const std::string> vias, const LocalPorts& host) {
  static const std::string any_port;
  std::optional<LocalPorts::Listing> listing;
  std::vector<PortChoice> chosen;
  const auto take = [&chosen](PortChoice choice) {
    const auto same = [&choice](const PortChoice& earlier) { return earlier.via == choice.via; };
    if (std::none_of(chosen.begin(), chosen.end(), same)) chosen.push_back(std::move(choice));
  };
  for (const std::string& via : vias.empty() ? std::span(&any_port, 1) : vias) {
    if (names_simulation(via)) {
      take({via, std::nullopt});
      continue;
    }
    if (!listing) listing = host.list();
    const std::vector<LocalPort> named = IBX_TRY(ports_named(via, *listing));
    std::vector<LocalPort> usable = IBX_TRY(usable_among(named));
    if (via != "all") usable.resize(1);
    for (const LocalPort& port : usable) take({to_string(port.name), port});
  }
  return chosen;
}

}  // namespace ibx
