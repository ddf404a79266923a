#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "acm/addresses/address.h"

namespace ibx::acm {

enum class InterfaceIndex : uint32_t {};

struct IpoibInterface {
  InterfaceIndex index{};
  Guid port_guid{};
  uint16_t pkey = 0;
  std::vector<Address> addresses;
  friend bool operator==(const IpoibInterface&, const IpoibInterface&) = default;
};

struct IpRoute {
  InterfaceIndex interface {};
  std::optional<Address> source;
  bool has_gateway = false;
};

struct Neighbour {
  InterfaceIndex interface {};
  Address address;
  friend auto operator<=>(const Neighbour&, const Neighbour&) = default;
};

// What the host's IP stack knows: the kernel in the product, a table in tests.
class HostNetwork {
 public:
  // Called from the event loop.
  struct Listener {
    std::function<void()> interfaces_changed;
    // With the neighbour's GID, or with none when the kernel has given up on it.
    std::function<void(const Neighbour&, std::optional<Gid>)> neighbour_settled;
  };

  virtual ~HostNetwork() = default;

  void set_listener(Listener listener) { listener_ = std::move(listener); }

  [[nodiscard]] virtual const std::vector<IpoibInterface>& interfaces() const = 0;
  // How a packet would leave, through any interface or through the one given.
  [[nodiscard]] virtual std::optional<IpRoute> route_to(const Address& destination, InterfaceIndex through) = 0;
  [[nodiscard]] virtual std::optional<Gid> gid_of(const Neighbour& neighbour) const = 0;
  // Has the kernel look for a neighbour that it does not know. False if it will not.
  virtual bool probe(const Neighbour& neighbour) = 0;

 protected:
  [[nodiscard]] const Listener& listener() const { return listener_; }

 private:
  Listener listener_;
};

}  // namespace ibx::acm
