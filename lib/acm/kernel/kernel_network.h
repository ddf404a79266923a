#pragma once

#include <map>
#include <memory>

#include "acm/kernel/host_network.h"
#include "acm/kernel/netlink.h"
#include "base/event_loop.h"

namespace ibx::acm {

// A copy of the kernel's IPoIB interfaces and neighbours, kept current by its announcements.
// Its sockets stay open, so it works on when descriptors run out.
class KernelNetwork final : public HostNetwork {
 public:
  static Result<std::unique_ptr<KernelNetwork>> open(EventLoop& loop);
  KernelNetwork(EventLoop& loop, NetlinkSocket questions, NetlinkSocket announcements);

  [[nodiscard]] const std::vector<IpoibInterface>& interfaces() const override { return interfaces_; }
  [[nodiscard]] std::optional<IpRoute> route_to(const Address& destination, InterfaceIndex through) override;
  [[nodiscard]] std::optional<Gid> gid_of(const Neighbour& neighbour) const override;
  bool probe(const Neighbour& neighbour) override;

 private:
  bool ask(const NetlinkWriter& request, const std::function<void(Bytes body)>& visit);
  void take_announcements();
  void read_interfaces();
  void read_neighbours();
  void note_neighbour(Bytes body, bool deleted);

  NetlinkSocket questions_, announcements_;
  std::unique_ptr<Task> watch_;
  std::vector<IpoibInterface> interfaces_;
  std::map<Neighbour, Gid> neighbours_;
};

}  // namespace ibx::acm
