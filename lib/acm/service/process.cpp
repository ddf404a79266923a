#include "acm/service/process.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "acm/service/socket_address.h"
#include "base/text.h"

namespace ibx::acm {
namespace {

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

int socket_option(int fd, int name) {
  int value = -1;
  socklen_t size = sizeof value;
  getsockopt(fd, SOL_SOCKET, name, &value, &size);
  return value;
}

}  // namespace

Result<InheritedSockets> take_inherited_sockets() {
  constexpr int first_fd = 3;
  InheritedSockets sockets;
  if (parse_number<pid_t>(environment_value("LISTEN_PID"), 10) != getpid()) return sockets;
  const int count = parse_number<uint8_t>(environment_value("LISTEN_FDS"), 10).value_or(0);
  for (int fd = first_fd; fd < first_fd + count; ++fd) {
    if (socket_option(fd, SO_DOMAIN) == AF_NETLINK && !sockets.netlink) {
      sockets.netlink = Descriptor(fd);
    } else if (socket_option(fd, SO_ACCEPTCONN) == 1 && !sockets.listener) {
      sockets.listener = Descriptor(fd);
    } else {
      return fail("cannot use inherited descriptor {}: expected one listening socket and one netlink socket", fd);
    }
  }
  return sockets;
}

void notify_service_manager(std::string_view state) {
  const std::string_view name = environment_value("NOTIFY_SOCKET");
  const auto address = unix_socket_address(name);
  if (name.empty() || !address) return;
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL, address->get(), address->size);
}

size_t raise_open_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlimit raised{files.rlim_max, files.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
}

void raise_locked_memory_limit() {
  rlimit locked{RLIM_INFINITY, RLIM_INFINITY};
  if (setrlimit(RLIMIT_MEMLOCK, &locked) == 0) return;
  getrlimit(RLIMIT_MEMLOCK, &locked);
  locked.rlim_cur = locked.rlim_max;
  setrlimit(RLIMIT_MEMLOCK, &locked);
}

Result<> drop_capabilities() {
  // Shrinking the bounding set takes a capability itself, so it comes first, and may be refused.
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; ++capability) {
    if (capability != CAP_NET_ADMIN && capability != CAP_NET_RAW) prctl(PR_CAPBSET_DROP, capability);
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3]{};
  if (syscall(SYS_capget, &header, held) < 0) return fail_errno("cannot read capabilities");
  const uint32_t kept = held[0].permitted & (CAP_TO_MASK(CAP_NET_ADMIN) | CAP_TO_MASK(CAP_NET_RAW));
  __user_cap_data_struct wanted[_LINUX_CAPABILITY_U32S_3]{{kept, kept, 0}};
  // A service manager that has done this already may forbid the call.
  const bool has_more = held[0].permitted != kept || held[1].permitted != 0;
  if ((has_more && syscall(SYS_capset, &header, wanted) < 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0) {
    return fail_errno("cannot drop capabilities");
  }
  return {};
}

Result<Detached> Detached::start() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return fail_errno("cannot go into the background");
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  const pid_t child = fork();
  if (child < 0) return fail_errno("cannot go into the background");
  if (child == 0) {
    setsid();
    return Detached(std::move(to_parent));
  }
  close(to_parent.release());
  char sign = 0;
  if (read(from_child.get(), &sign, 1) == 1) _exit(EXIT_SUCCESS);
  int status = 0;
  waitpid(child, &status, 0);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

void Detached::started() {
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), fd);
  const Descriptor to_parent = std::move(to_parent_);
  std::ignore = write(to_parent.get(), "", 1);
}

}  // namespace ibx::acm
