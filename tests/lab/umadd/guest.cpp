#include "guest.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>

#include "support.h"

namespace umadd {
namespace {

sock_filter load(uint32_t offset) { return {BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}; }
sock_filter verdict(uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }
sock_filter jump(uint16_t test, uint32_t value, uint8_t skip_if_true, uint8_t skip_if_false) {
  return {static_cast<uint16_t>(BPF_JMP | BPF_K | test), skip_if_true, skip_if_false, value};
}

// Reports every openat that could name a device, and I/O on the devices' descriptors.
int install_filter() {
  std::array program{
      load(offsetof(seccomp_data, nr)),
      jump(BPF_JEQ, SYS_openat, 0, 3),
      load(offsetof(seccomp_data, args[2])),
      jump(BPF_JSET, O_DIRECTORY, 11, 0),
      jump(BPF_JSET, O_RDWR | O_NONBLOCK, 9, 10),
      jump(BPF_JEQ, SYS_read, 1, 0),
      jump(BPF_JEQ, SYS_write, 0, 2),
      load(offsetof(seccomp_data, args[0])),
      jump(BPF_JGE, first_trapped_fd, 4, 6),
      jump(BPF_JEQ, SYS_ioctl, 1, 0),
      jump(BPF_JEQ, SYS_close, 0, 4),
      load(offsetof(seccomp_data, args[0])),
      jump(BPF_JGE, first_device_fd, 0, 2),
      jump(BPF_JGT, last_device_fd, 1, 0),
      verdict(SECCOMP_RET_USER_NOTIF),
      verdict(SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter{program.size(), program.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &filter));
}

// Tells the parent the listener's number, and waits until it has taken a copy.
[[noreturn]] void become(char** command, int parent) {
  const int listener = install_filter();
  if (listener < 0) die("seccomp");
  char taken = 0;
  if (write(parent, &listener, sizeof listener) < 0 || read(parent, &taken, 1) < 0) die("hand-over");
  execvp(command[0], command);
  die(command[0]);
}

}  // namespace

int open_pidfd(pid_t process) { return static_cast<int>(syscall(SYS_pidfd_open, process, 0)); }

Guest start_guest(char** command) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  const pid_t child = fork();
  if (child == 0) become(command, ends[1]);
  close(ends[1]);
  int number = -1;
  if (read(ends[0], &number, sizeof number) != sizeof number) exit(lab_failure);
  const auto listener = static_cast<int>(syscall(SYS_pidfd_getfd, open_pidfd(child), number, 0));
  if (listener < 0 || write(ends[0], "", 1) < 0) die("hand-over");
  return {child, listener};
}

}  // namespace umadd
