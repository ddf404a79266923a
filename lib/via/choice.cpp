#include "via/choice.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "model/tiers.h"

namespace ibx {
namespace {

constexpr std::string_view ethernet_advice = "choose an InfiniBand port with --via, or change the adapter's link type";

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

// A problem begins with the name of its port or device.
std::string_view subject_of(std::string_view problem) { return problem.substr(0, problem.find(' ')); }

bool is_about(std::string_view problem, std::string_view via) {
  const std::string_view subject = subject_of(problem);
  return subject == via || subject.substr(0, subject.rfind(':')) == via || subject == via.substr(0, via.rfind(':'));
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

Failed none_usable(const std::vector<LocalPort>& ports) {
  std::vector<std::string> ethernet, down;
  for (const LocalPort& port : ports) (port.is_infiniband ? down : ethernet).push_back(to_string(port.name));
  const auto infiniband =
      std::find_if(ports.begin(), ports.end(), [](const LocalPort& port) { return port.is_infiniband; });
  if (ports.size() == 1 || down.size() == 1) {
    return Failed(check_usable(down.empty() ? ports.front() : *infiniband).error());
  }
  if (down.empty()) {
    return fail("{} are Ethernet ports, which have no subnet to manage; {}", join(ethernet, ", "), ethernet_advice);
  }
  return fail("none of {} has a link: {}", join(down, ", "), check_usable(*infiniband).error().message);
}

LocalPorts::Listing listing_for(std::string_view via, const LocalPorts& host) {
  LocalPorts::Listing listing = host.list(via.substr(0, via.rfind(':')));
  return ports_named(via, listing) ? listing : host.list();  // so that the message has all the real names
}

// The best first: those that can send what is needed, and among them Active ones before those that wait for an SM.
Result<std::vector<LocalPort>> usable_ports(std::string_view via, const LocalPorts::Listing& listing, PortNeeds needs) {
  auto named = cluster_ports_named(via, listing);
  if (!named) return named;

  std::vector<LocalPort> usable;
  std::ranges::copy_if(*named, std::back_inserter(usable),
                       [](const LocalPort& port) { return check_usable(port).has_value(); });
  if (usable.empty() && !needs.link && via != "all") {
    std::ranges::copy_if(*named, std::back_inserter(usable), &LocalPort::is_infiniband);
  }
  std::ranges::stable_sort(
      usable, {}, [needs](const LocalPort& port) { return std::pair(needs.smps && !port.smi, !port.active()); });
  if (!usable.empty()) return usable;
  Failed why = none_usable(*named);
  // The port that was meant may be among these.
  if ((via.empty() || via == "all") && !listing.broken.empty())
    why.value().message += "; " + join(listing.broken, "; ");
  return why;
}

std::optional<LocalPort> first_infiniband_port(std::string_view via, const LocalPorts::Listing& listing) {
  const std::vector<LocalPort> ports = cluster_ports_named(via, listing).value_or(std::vector<LocalPort>());
  const auto first = std::ranges::find_if(ports, &LocalPort::is_infiniband);
  return first == ports.end() ? std::nullopt : std::optional(*first);
}

PortChoice missed_because(std::string_view problem) {
  const std::string subject(subject_of(problem));
  return {.via = subject, .missed = fail("{}, which{}", subject, problem.substr(subject.size())).value()};
}

// The ports that `via` covers, that have been in a fabric and are out of it now. With a `chosen` port, only those that
// would come before it.
std::vector<PortChoice> ports_gone_down(std::string_view via, const LocalPorts& host,
                                        const LocalPorts::Listing& listing, const LocalPort* chosen, PortNeeds needs) {
  std::vector<PortChoice> gone_down;
  for (const LocalPort& port : cluster_ports_named(via, listing).value_or(std::vector<LocalPort>())) {
    if (chosen != nullptr && port.name == chosen->name) break;
    const bool is_outranked = chosen != nullptr && needs.smps && chosen->smi && !port.smi;
    const bool is_out = chosen != nullptr ? !port.active() : !port.link_up();
    if (!port.is_infiniband || is_outranked || !is_out || !host.has_been_up(port)) continue;
    const std::string_view now = port.link_up() ? to_string(port.state) : to_string(port.physical_state);
    gone_down.push_back(missed_because(fmt::format("{} has been up and is now {} ({})", to_string(port.name),
                                                   port.link_up() ? "not Active" : "down", now)));
  }
  return gone_down;
}

}  // namespace

bool names_simulation(std::string_view via) { return via == "sim" || via.starts_with("sim:"); }

Result<> check_usable(const LocalPort& port) {
  const std::string name = to_string(port.name);
  if (!port.is_infiniband) {
    return fail("{} is an Ethernet port, which has no subnet to manage; {}", name, ethernet_advice);
  }
  if (port.link_up()) return {};
  if (port.physical_state == PhysicalState::disabled) {
    return fail("{0} is down because it is disabled; enable it with 'ibx portstate --via {0} -D 0 {1} enable'", name,
                port.name.number);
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
    if (is_about(problem, via)) return fail("{}", problem);
  }
  return fail("there is no port '{}'; this host has {}", via, real_names(listing));
}

Result<std::vector<LocalPort>> cluster_ports_named(std::string_view via, const LocalPorts::Listing& listing) {
  std::vector<LocalPort> ports = IBX_TRY(ports_named(via, listing));
  const bool names_device = !via.empty() && via != "all" && !via.starts_with(':');
  const auto bridge = std::ranges::find_if(ports, &LocalPort::is_management_bridge);
  if (names_device || bridge == ports.end()) return ports;
  const std::string bridge_name = to_string(bridge->name);
  std::erase_if(ports, std::mem_fn(&LocalPort::is_management_bridge));
  if (std::ranges::any_of(ports, &LocalPort::is_infiniband)) return ports;
  return fail(
      "no InfiniBand port leads into a cluster: {0} only manages this host's GPU board, and needs --via {0}{1}{2}",
      bridge_name, listing.broken.empty() ? "" : "; ", join(listing.broken, "; "));
}

Result<std::vector<PortChoice>> choose_ports(std::span<const std::string> vias, const LocalPorts& host,
                                             PortNeeds needs) {
  static const std::string any_port;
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
    const LocalPorts::Listing listing = listing_for(via, host);
    const Result<std::vector<LocalPort>> usable = usable_ports(via, listing, needs);
    const bool takes_all = via == "all";
    const std::vector<PortChoice> gone_down =
        ports_gone_down(via, host, listing, usable && !takes_all ? &usable->front() : nullptr, needs);
    if (!usable) {
      const std::optional<LocalPort> down = first_infiniband_port(via, listing);
      if (!needs.waits || !down) return Failed(usable.error());
      // A port that the user named is meant to have a fabric, even if it has not been up yet.
      if (gone_down.empty() && !takes_all && !via.empty())
        take({.via = to_string(down->name), .missed = usable.error()});
    }
    for (const LocalPort& port : usable.value_or(std::vector<LocalPort>())) {
      if (takes_all || port.name == usable->front().name) {
        take({to_string(port.name), port});
      } else if (via.empty()) {
        chosen.back().others.push_back(port);
      }
    }
    for (const PortChoice& port : gone_down) take(port);
    for (const std::string& problem : listing.broken) {
      const bool comes_first =
          via.empty() && usable && naturally_before(std::string(subject_of(problem)), to_string(usable->front().name));
      if (takes_all || comes_first) take(missed_because(problem));
    }
  }
  return chosen;
}

}  // namespace ibx
