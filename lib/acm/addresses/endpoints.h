#pragma once

#include "acm/kernel/host_network.h"
#include "acm/service/served_port.h"
#include "acm/settings/config.h"

namespace ibx::acm {

// One partition of one active port.
struct LocalEndpoint {
  ServedPort* port = nullptr;  // null once the endpoint has gone; a request may still hold it
  uint16_t pkey = 0;
  std::vector<Address> addresses;
  std::vector<InterfaceIndex> interfaces;
  Counters counters;

  [[nodiscard]] EndpointInfo info() const;
  [[nodiscard]] GroupMember* member() const { return port != nullptr ? port->member(pkey) : nullptr; }
  [[nodiscard]] PathQuery cache_key_for(const PathQuery& asked) const { return port->cache_key_for(asked, pkey); }
};

using EndpointPtr = std::shared_ptr<LocalEndpoint>;

// This host's endpoints, and the rules for choosing one. Lookups give null where none fits.
class Endpoints {
 public:
  // Endpoints that remain keep their counters. Gives the lines of the address file that fit no endpoint.
  Warnings rebuild(std::span<ServedPort* const> ports, const Config& config, std::span<const IpoibInterface> ipoib);

  [[nodiscard]] bool empty() const { return all_.empty(); }
  // By one of its names or IP addresses, or by its port's GID or LID.
  [[nodiscard]] EndpointPtr owning(const Address& address) const;
  // The port by SGID, else by SLID, else by the DGID's subnet, else the first; then by P_Key, where zero is any.
  [[nodiscard]] EndpointPtr for_path(const PathRecord& path) const;
  [[nodiscard]] EndpointPtr on_port(const PortName& name, uint16_t pkey) const;
  // The endpoint with this index, as ib_acme numbers them: from 1, among the endpoints on ports numbered `port`, or
  // among all if `port` is 0.
  [[nodiscard]] EndpointPtr numbered(unsigned index, PortNumber port) const;

 private:
  template <typename Fits>
  [[nodiscard]] EndpointPtr first_where(uint16_t pkey, Fits fits) const;
  void assign(const Address& address, const EndpointPtr& endpoint);
  Warnings assign_listed(std::span<const OwnAddress> listed);

  std::vector<EndpointPtr> all_;     // in order of preference
  std::vector<EndpointPtr> listed_;  // in the order that queries show
  std::map<Address, EndpointPtr> by_address_;
};

}  // namespace ibx::acm
