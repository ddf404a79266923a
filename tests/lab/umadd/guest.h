// The command that runs under the seccomp filter.
#pragma once

#include <sys/types.h>

namespace umadd {

// Devices get these descriptors, and the filter reports calls on no others.
constexpr int first_device_fd = 832;
constexpr int first_trapped_fd = 896;  // those below are sockets, which the real kernel reads and writes
constexpr int last_device_fd = 1023;

struct Guest {
  pid_t process;
  int listener;  // where the system calls of the command and of all its children arrive
};

Guest start_guest(char** command);

// A descriptor that becomes readable when `process` has exited.
int open_pidfd(pid_t process);

}  // namespace umadd
