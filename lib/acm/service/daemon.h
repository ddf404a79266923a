#pragma once

#include "acm/kernel/kernel_network.h"
#include "acm/service/service.h"

namespace ibx::acm {

// The service with its sockets: clients, the kernel's path requests and the host's IP stack.
class Daemon {
 public:
  struct Sockets {
    Descriptor listener;
    Descriptor kernel;         // the RDMA netlink socket, if one was inherited
    bool opens_kernel = true;  // whether to open that socket if none was inherited
  };

  static Result<std::unique_ptr<Daemon>> start(EventLoop& loop, Config config, PortSource ports, Sockets sockets,
                                               const Log& log);

  Service& service() { return service_; }

 private:
  Daemon(EventLoop& loop, Config config, PortSource ports, std::unique_ptr<KernelNetwork> network, const Log& log);

  void join_kernel_group();
  void serve_kernel(NetlinkSocket socket);

  EventLoop& loop_;
  const Log& log_;
  std::unique_ptr<KernelNetwork> network_;
  std::unique_ptr<Server> server_;
  std::optional<NetlinkSocket> kernel_;
  std::unique_ptr<Task> kernel_watch_;
  bool warned_of_kernel_ = false;
  Service service_;  // destroyed first: its pending replies refer to the sockets
};

}  // namespace ibx::acm
