#include "applets/acmd/host_ports.h"

#include <set>

#include "port/local_ports.h"
#include "via/connection.h"

namespace ibx::applets::acmd {
namespace {

// No limit in the engine: SaQueue already paces what the daemon sends.
const EngineOptions unpaced{.max_gmps = 0};
// The listing is renewed even if no device comes or goes, since a port can change between Ethernet and InfiniBand.
constexpr Duration listing_lifetime = std::chrono::minutes(10);

class HostPorts {
 public:
  HostPorts(EventLoop& loop, std::vector<std::string> vias, const acm::Log& log)
      : loop_(loop), vias_(std::move(vias)), log_(log) {}

  Result<> open_simulations() {
    for (const std::string& via : vias_) {
      if (names_simulation(via)) simulations_[via] = IBX_TRY(connect(loop_, {via}, unpaced));
    }
    return {};
  }

  std::vector<std::string> list() {
    update_listing();
    std::vector<std::string> names;
    for (const std::string& via : vias_) {
      if (names_simulation(via)) {
        names.push_back(via);
        continue;
      }
      const auto ports = ports_named(via, listing_);
      if (!ports && waited_for_.insert(via).second) log_.notice("waiting for a port: {}", ports.error().message);
      for (const LocalPort& port : ports.value_or(std::vector<LocalPort>())) {
        const std::string name = to_string(port.name);
        if (port.is_infiniband) {
          names.push_back(name);
        } else if (skipped_.insert(name).second) {
          log_.notice("skipping {}, an Ethernet port", name);
        }
      }
    }
    return names;
  }

  Result<acm::OpenPort> open(const std::string& name) {
    auto simulation = simulations_.extract(name);
    const bool is_simulated = !simulation.empty();
    Connection connection = IBX_TRY(is_simulated ? std::move(simulation.mapped()) : connect_to_listed(name));
    for (const std::string& note : connection.notes) log_.notice("{}", note);
    acm::OpenPort port{std::move(connection.transport), std::move(connection.engine)};
    if (is_simulated) return port;
    port.open_verbs = [&loop = loop_, port_name = port.transport->port().name](acm::VerbsPort::OnEvent on_event) {
      return acm::open_verbs_port(loop, port_name, std::move(on_event));
    };
    port.looks_the_same = [](const LocalPort& known) { return LocalPorts().looks_the_same(known); };
    return port;
  }

 private:
  // Listing the devices is free, but reading their ports sends commands to the firmware. So the ports are read only
  // when the devices have changed, one was broken, or the listing is old.
  void update_listing() {
    std::vector<std::string> devices = LocalPorts().device_names();
    if (devices == devices_ && listing_.broken.empty() && loop_.now() < listing_expires_) return;
    devices_ = std::move(devices);
    listing_ = LocalPorts().list();
    listing_expires_ = loop_.now() + listing_lifetime;
  }

  Result<Connection> connect_to_listed(const std::string& name) {
    const std::vector<LocalPort> ports = IBX_TRY(ports_named(name, listing_));
    LocalPort port = IBX_TRY(LocalPorts().reread(ports.front()));
    return connect(loop_, {name, std::move(port)}, unpaced);
  }

  EventLoop& loop_;
  std::vector<std::string> vias_;
  const acm::Log& log_;
  LocalPorts::Listing listing_;
  std::vector<std::string> devices_;
  TimePoint listing_expires_;
  std::map<std::string, Connection> simulations_;  // until they are asked for
  std::set<std::string> waited_for_, skipped_;     // so that each is logged once
};

}  // namespace

Result<acm::PortSource> host_ports(EventLoop& loop, std::vector<std::string> vias, const acm::Log& log) {
  if (vias.empty()) vias.emplace_back("all");
  const auto ports = std::make_shared<HostPorts>(loop, std::move(vias), log);
  IBX_TRY(ports->open_simulations());
  return acm::PortSource{[ports] { return ports->list(); },
                         [ports](const std::string& name) { return ports->open(name); }};
}

}  // namespace ibx::applets::acmd
