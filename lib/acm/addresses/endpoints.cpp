#include "acm/addresses/endpoints.h"

#include <algorithm>

namespace ibx::acm {
namespace {

// Scripts that read ib_acme's output know the stock provider's name.
constexpr std::string_view provider_name = "ibacmp";

bool has_lid(const LocalPort& port, Lid lid) { return raw(lid) >> port.lmc == raw(port.lid) >> port.lmc; }

}  // namespace

EndpointInfo LocalEndpoint::info() const {
  const LocalPort& state = port->state();
  EndpointInfo info{state.node_guid, state.name.number, state.device_port_count, pkey, std::string(provider_name)};
  for (const Address& address : addresses) info.addresses.push_back(to_string(address));
  return info;
}

template <typename Fits>
EndpointPtr Endpoints::first_where(uint16_t pkey, Fits fits) const {
  for (const EndpointPtr& endpoint : all_) {
    const bool in_partition = partition_of(pkey) == 0 || partition_of(pkey) == partition_of(endpoint->pkey);
    if (in_partition && fits(endpoint->port->state())) return endpoint;
  }
  return nullptr;
}

Warnings Endpoints::rebuild(std::span<ServedPort* const> ports, const Config& config,
                            std::span<const IpoibInterface> ipoib) {
  std::map<std::pair<ServedPort*, uint16_t>, EndpointPtr> before;
  for (const EndpointPtr& endpoint : std::exchange(all_, {})) {
    before[{std::exchange(endpoint->port, nullptr), partition_of(endpoint->pkey)}] = endpoint;
  }
  by_address_.clear();

  std::vector<LocalPort> states;
  for (ServedPort* port : ports) {
    states.push_back(port->state());
    if (!port->usable()) continue;
    for (const uint16_t pkey : port->pkeys()) {
      EndpointPtr& endpoint = all_.emplace_back(before[{port, partition_of(pkey)}]);
      if (!endpoint) endpoint = std::make_shared<LocalEndpoint>();
      *endpoint = {port, pkey, {}, {}, endpoint->counters};
    }
  }
  // The stock client stops at the port count that it was last told, so a smaller adapter must not come first.
  listed_ = all_;
  std::stable_sort(listed_.begin(), listed_.end(), [](const EndpointPtr& a, const EndpointPtr& b) {
    return a->port->state().device_port_count > b->port->state().device_port_count;
  });

  Warnings warnings = assign_listed(config.own_addresses.value_or(default_addresses(config.host_name, states)));
  for (const IpoibInterface& interface : ipoib) {
    const EndpointPtr endpoint =
        first_where(interface.pkey, [&](const LocalPort& port) { return port.gid.guid == interface.port_guid; });
    if (!endpoint) continue;
    endpoint->interfaces.push_back(interface.index);
    for (const Address& address : interface.addresses) assign(address, endpoint);
  }
  for (const EndpointPtr& endpoint : all_) {
    if (GroupMember* member = endpoint->member()) member->answer_for(endpoint->addresses);
  }
  return warnings;
}

Warnings Endpoints::assign_listed(std::span<const OwnAddress> listed) {
  Warnings warnings;
  for (const OwnAddress& own : listed) {
    if (const EndpointPtr endpoint = on_port(own.port, own.pkey.value_or(0))) {
      assign(own.address, endpoint);
    } else if (on_port(own.port, 0)) {
      warnings.push_back(fmt::format("'{}' has no effect: the port is not in that partition", to_string(own)));
    }
  }
  return warnings;
}

// Where endpoints share an address, as child interfaces share a link-local one, the first owns it.
void Endpoints::assign(const Address& address, const EndpointPtr& endpoint) {
  const auto [owner, is_new] = by_address_.emplace(address.folded(), endpoint);
  if (is_new || owner->second != endpoint) endpoint->addresses.push_back(address);
}

EndpointPtr Endpoints::owning(const Address& address) const {
  if (address.type == EntryType::gid) {
    return first_where(0, [&](const LocalPort& port) { return port.gid == address.gid(); });
  }
  if (address.type == EntryType::lid) {
    return first_where(0, [&](const LocalPort& port) { return has_lid(port, address.lid()); });
  }
  const auto found = by_address_.find(address.folded());
  return found != by_address_.end() ? found->second : nullptr;
}

EndpointPtr Endpoints::for_path(const PathRecord& path) const {
  const uint16_t pkey = path.get(PathRecord::pkey);
  if (const Gid sgid = path.get(PathRecord::sgid); sgid != Gid()) {
    return first_where(pkey, [&sgid](const LocalPort& port) { return port.gid == sgid; });
  }
  if (const Lid slid = path.get(PathRecord::slid); slid != Lid{}) {
    return first_where(pkey, [slid](const LocalPort& port) { return has_lid(port, slid); });
  }
  const uint64_t subnet = path.get(PathRecord::dgid).prefix;
  EndpointPtr in_subnet = first_where(pkey, [subnet](const LocalPort& port) { return port.gid.prefix == subnet; });
  return in_subnet ? in_subnet : first_where(pkey, [](const LocalPort&) { return true; });
}

EndpointPtr Endpoints::on_port(const PortName& name, uint16_t pkey) const {
  return first_where(pkey, [&name](const LocalPort& port) { return port.name == name; });
}

EndpointPtr Endpoints::numbered(unsigned index, PortNumber port) const {
  unsigned count = 0;
  for (const EndpointPtr& endpoint : listed_) {
    if ((port == 0 || endpoint->port->state().name.number == port) && ++count == index) return endpoint;
  }
  return nullptr;
}

}  // namespace ibx::acm
