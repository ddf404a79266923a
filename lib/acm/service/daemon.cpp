#include "acm/service/daemon.h"

#include "acm/kernel/kernel_request.h"
#include "acm/service/process.h"

namespace ibx::acm {

Daemon::Daemon(EventLoop& loop, Config config, PortSource ports, std::unique_ptr<KernelNetwork> network, const Log& log)
    : loop_(loop),
      log_(log),
      network_(std::move(network)),
      service_(loop, std::move(config), std::move(ports), *network_, log) {}

Result<std::unique_ptr<Daemon>> Daemon::start(EventLoop& loop, Config config, PortSource ports, Sockets sockets,
                                              const Log& log) {
  // Clients must leave enough descriptors for sysfs, a reload and devices that appear later.
  const size_t limit = raise_open_file_limit();
  const size_t max_clients = limit - std::min<size_t>(128, limit / 2);

  raise_locked_memory_limit();

  auto network = IBX_TRY(KernelNetwork::open(loop));
  std::unique_ptr<Daemon> daemon(new Daemon(loop, std::move(config), std::move(ports), std::move(network), log));
  Daemon* self = daemon.get();
  self->server_ = IBX_TRY(
      Server::start(loop, std::move(sockets.listener), max_clients, log,
                    [self](Bytes request, const Respond& respond) { self->service_.handle(request, respond); }));

  if (sockets.kernel) self->serve_kernel(NetlinkSocket(std::move(sockets.kernel)));
  if (!sockets.opens_kernel) return daemon;
  self->join_kernel_group();
  // The protocol comes with the RDMA modules, which at boot may be loaded after us.
  self->service_.on_ports_changed([self] { self->join_kernel_group(); });
  return daemon;
}

void Daemon::join_kernel_group() {
  if (kernel_) return;
  auto socket = NetlinkSocket::open(rdma_netlink_protocol, local_service_group_mask);
  if (socket) return serve_kernel(*std::move(socket));
  if (!std::exchange(warned_of_kernel_, true)) {
    log_.notice("not answering the kernel's path requests: RDMA {}", socket.error().message);
  }
}

void Daemon::serve_kernel(NetlinkSocket socket) {
  const NetlinkSocket* kernel = &kernel_.emplace(std::move(socket));
  // A request or reply that is lost costs only time: the kernel then asks the SA itself.
  const Respond respond = [kernel](Bytes reply) { std::ignore = kernel->send(reply); };
  kernel_watch_ = loop_.watch_readable(kernel->fd(), [this, kernel, respond] {
    kernel->receive([&](const NetlinkMessage& message) { service_.handle_kernel(message, respond); });
  });
  log_.notice("joined the kernel's RDMA netlink group; answering its path requests");
}

}  // namespace ibx::acm
