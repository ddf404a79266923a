#pragma once

#include "acm/addresses/endpoints.h"

namespace ibx::acm {

// From a name or IP address to a GID: by this host's own addresses, the hosts file, the IPoIB neighbour table, node
// descriptions if configured, and the multicast group; in that order.
class AddressResolver {
 public:
  using Done = std::function<void(const GidResult&)>;

  static constexpr size_t max_probes = 4096, max_waiting = 32768;

  struct Source {
    EndpointPtr endpoint;
    std::optional<Address> address;  // of the destination's type, where the endpoint has one
  };

  AddressResolver(EventLoop& loop, const Config& config, const Endpoints& endpoints, HostNetwork& network)
      : loop_(loop), config_(config), endpoints_(endpoints), network_(network) {}

  // Picks the local endpoint for a request that gives no source.
  Result<Source, Status> choose_source(const Address& destination);
  // The answer from what is already known, or none if a query is needed.
  [[nodiscard]] std::optional<GidResult> known(const LocalEndpoint& from, const Address& destination) const;
  // Queries for an address that known() could not resolve. `done` may run at once. `on_query` runs if a query is sent.
  void look_up(const Source& from, const Address& destination, Urgency urgency, Done done,
               const EventLoop::Action& on_query);

  void neighbour_settled(const Neighbour& neighbour, std::optional<Gid> gid);

 private:
  struct Probe {
    explicit Probe(EventLoop& loop) : give_up(loop) {}
    Timer give_up;
    std::vector<Done> waiting;
  };

  [[nodiscard]] std::optional<Neighbour> as_neighbour(const LocalEndpoint& from, const Address& destination) const;
  void look_up_without_group(const LocalEndpoint& from, const Address& destination, Urgency urgency, const Done& done,
                             const EventLoop::Action& on_query);
  Status start_probe(const Neighbour& neighbour, Urgency urgency, const EventLoop::Action& on_query);
  void end_probe(const Neighbour& neighbour, const GidResult& result);

  EventLoop& loop_;
  const Config& config_;
  const Endpoints& endpoints_;
  HostNetwork& network_;
  std::map<Neighbour, Probe> probes_;
  size_t waiting_ = 0;
};

}  // namespace ibx::acm
