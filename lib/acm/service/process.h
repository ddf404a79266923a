#pragma once

#include <string_view>

#include "base/file.h"

// What a daemon needs of its process and of the service manager.
namespace ibx::acm {

struct InheritedSockets {
  Descriptor listener;
  Descriptor netlink;
};

// The sockets that systemd passed (sd_listen_fds), told apart by type.
Result<InheritedSockets> take_inherited_sockets();
// Sends "READY=1" or the like, if a service manager listens (sd_notify).
void notify_service_manager(std::string_view state);

// Raises the limit on open files as far as it goes, and gives it.
size_t raise_open_file_limit();
// The adapter pins the buffers of each partition, which counts against a limit once capabilities are dropped.
void raise_locked_memory_limit();
// Gives up, for good, every capability but two. Answering the kernel and probing neighbours need CAP_NET_ADMIN, and
// the multicast group's Q_Key needs CAP_NET_RAW.
Result<> drop_capabilities();

// Leaves the terminal. Only the child returns; the parent exits once the child has called started() or has ended.
class Detached {
 public:
  static Result<Detached> start();
  // Points the standard descriptors at /dev/null, and lets the parent exit with success.
  void started();

 private:
  explicit Detached(Descriptor to_parent) : to_parent_(std::move(to_parent)) {}

  Descriptor to_parent_;
};

}  // namespace ibx::acm
