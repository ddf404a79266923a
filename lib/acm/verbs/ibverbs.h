#pragma once

// Links these drivers in. ipathverbs is for QLogic adapters.
#define RDMA_STATIC_PROVIDERS mlx5, mlx4, ipathverbs
#include <fcntl.h>
#include <infiniband/verbs.h>

#include "acm/verbs/verbs_port.h"

// What the files that call libibverbs share.
namespace ibx::acm {

template <auto Destroy>
struct DestroyedBy {
  template <typename Object>
  void operator()(Object* object) const {
    Destroy(object);
  }
};

template <typename Object, auto Destroy>
using VerbsHandle = std::unique_ptr<Object, DestroyedBy<Destroy>>;

// For a descriptor that libibverbs reads events from.
inline Result<> never_wait_on(int fd) {
  if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0) return fail_errno("cannot watch for events");
  return {};
}

Result<std::unique_ptr<DatagramSocket>> open_queue_pair(EventLoop& loop, ibv_pd& domain, PortNumber port,
                                                        uint16_t pkey_index, DatagramSocket::Listener listener);

}  // namespace ibx::acm
