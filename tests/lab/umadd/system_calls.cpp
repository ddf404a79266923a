#include "system_calls.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <filesystem>
#include <fstream>

#include "guest.h"

namespace umadd {
namespace {

// Newer than Debian 12's headers.
constexpr unsigned long set_notification_flags = SECCOMP_IOW(4, uint64_t);
constexpr uint64_t synchronous_wake_up = 1;

constexpr size_t largest_message = size_t{1} << 30;

iovec remote(uint64_t address, size_t size) { return {reinterpret_cast<void*>(address), size}; }

std::optional<int> vacant_device_fd(pid_t process, bool as_socket) {
  const int last = as_socket ? first_trapped_fd - 1 : last_device_fd;
  for (int fd = as_socket ? first_device_fd : first_trapped_fd; fd <= last; ++fd) {
    std::error_code gone;
    if (!std::filesystem::is_symlink(fmt::format("/proc/{}/fd/{}", process, fd), gone)) return fd;
  }
  return std::nullopt;
}

std::string name_of(pid_t process) {
  std::string name;
  std::ifstream(fmt::format("/proc/{}/comm", process)) >> name;
  return name;
}

}  // namespace

SystemCalls::SystemCalls(int listener, Ports& ports, const Wire& wire, FileTable& files, MadLayer& mads)
    : listener_(listener), ports_(ports), wire_(wire), files_(files), mads_(mads) {
  ioctl(listener_, set_notification_flags, synchronous_wake_up);  // only faster, so an older kernel may refuse
}

void SystemCalls::answer_one() {
  call_ = {};
  if (ioctl(listener_, SECCOMP_IOCTL_NOTIF_RECV, &call_) < 0) return;
  const Outcome outcome = dispatch();
  seccomp_notif_resp reply{call_.id, 0, 0, 0};
  if (!outcome) {
    reply.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  } else if (*outcome < 0) {
    reply.error = static_cast<int>(*outcome);
  } else {
    reply.val = *outcome;
  }
  ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

SystemCalls::Outcome SystemCalls::dispatch() {
  const auto& arguments = call_.data.args;
  if (call_.data.nr == SYS_openat) return open_device(arguments[1], static_cast<uint32_t>(arguments[2]));
  const Descriptor descriptor{files_.process_of(caller()), static_cast<int>(arguments[0])};
  DeviceFile* file = files_.find(descriptor);
  if (file == nullptr) return std::nullopt;
  switch (call_.data.nr) {
    case SYS_read:
      return read_message(*file, arguments[1], arguments[2]);
    case SYS_write:
      return write_message(*file, arguments[1], arguments[2]);
    case SYS_ioctl:
      if (_IOC_TYPE(arguments[1]) != RDMA_IOCTL_MAGIC) return std::nullopt;
      return control(*file, static_cast<uint32_t>(arguments[1]), arguments[2]);
    default:
      files_.release(descriptor);
      return std::nullopt;
  }
}

SystemCalls::Outcome SystemCalls::open_device(uint64_t path_address, uint32_t flags) {
  constexpr std::string_view folder = "/dev/infiniband/";
  std::array<char, 25> buffer{};
  if (!copy_in(path_address, buffer.data(), buffer.size() - 1)) return std::nullopt;
  const std::string_view path = buffer.data();
  if (!path.starts_with(folder)) return std::nullopt;
  const std::string_view name = path.substr(folder.size());
  const bool issm = name.starts_with("issm");
  if (!issm && !name.starts_with("umad")) return std::nullopt;
  const size_t index = strtoul(name.data() + 4, nullptr, 10);
  if (index >= ports_.size() || ports_[index].is_removed()) return -ENOENT;
  if (ports_[index].condition() == Condition::forbidden) return -EACCES;

  const pid_t process = files_.process_of(caller());
  const bool as_socket = wire_.uses_sockets() && !issm;
  const auto fd = vacant_device_fd(process, as_socket);
  if (!fd) return -EMFILE;
  auto file = std::make_shared<DeviceFile>(ports_[index], issm, as_socket, name_of(process));
  seccomp_notif_addfd grant{call_.id, SECCOMP_ADDFD_FLAG_SETFD, static_cast<uint32_t>(file->descriptor()),
                            static_cast<uint32_t>(*fd), flags & O_CLOEXEC};
  if (ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &grant) < 0) return -errno;
  files_.add({process, *fd}, std::move(file));
  return *fd;
}

template <class Registration>
long SystemCalls::register_agent(DeviceFile& file, uint64_t address) {
  Registration wanted{};
  if (!copy_in(address, &wanted, sizeof wanted)) return -EFAULT;
  if constexpr (std::is_same_v<Registration, ib_user_mad_reg_req2>) {
    if (wanted.flags != 0) return -EINVAL;  // user-space RMPP is not modelled
  }
  std::array<uint64_t, 2> methods{};
  memcpy(methods.data(), wanted.method_mask, sizeof methods);
  int slot = mads_.add_agent(file, {wanted.mgmt_class, wanted.mgmt_class_version, wanted.rmpp_version != 0,
                                    std::bitset<128>(methods[1]) << 64 | std::bitset<128>(methods[0])});
  if (slot < 0) return slot;
  return copy_out(address, &slot, sizeof slot) ? 0 : -EFAULT;
}

long SystemCalls::control(DeviceFile& file, uint32_t command, uint64_t address) {
  uint32_t slot = 0;
  switch (command) {
    case IB_USER_MAD_ENABLE_PKEY:
      return 0;
    case IB_USER_MAD_REGISTER_AGENT:
      return register_agent<ib_user_mad_reg_req>(file, address);
    case IB_USER_MAD_REGISTER_AGENT2:
      return register_agent<ib_user_mad_reg_req2>(file, address);
    case IB_USER_MAD_UNREGISTER_AGENT:
      return copy_in(address, &slot, sizeof slot) ? mads_.remove_agent(file, slot) : -EFAULT;
    default:
      return -ENOTTY;
  }
}

// A buffer that is too small for an RMPP message gets its first segment and ENOSPC, and the message stays.
long SystemCalls::read_message(DeviceFile& file, uint64_t address, size_t size) {
  if (file.dead_write_error == EIO) return -EIO;
  if (file.inbox.empty()) return size < sizeof(Header) ? -EINVAL : -EAGAIN;
  auto& [header, mad] = file.inbox.front();
  if (size < sizeof header + std::min(mad.size(), mad_size)) return -EINVAL;
  const bool fits = size >= sizeof header + mad.size();
  const std::array parts{iovec{&header, sizeof header}, iovec{mad.data(), fits ? mad.size() : mad_size}};
  const iovec buffer = remote(address, size);
  const long length = process_vm_writev(caller(), parts.data(), parts.size(), &buffer, 1, 0);
  if (length < 0) return -EFAULT;
  if (!fits) return -ENOSPC;
  file.consume_first();
  return length;
}

long SystemCalls::write_message(DeviceFile& file, uint64_t address, size_t size) {
  if (size < sizeof(Header) + rmpp_header_end || size > largest_message) return -EINVAL;
  Header header{};
  Mad mad(size - sizeof header);
  const std::array parts{iovec{&header, sizeof header}, iovec{mad.data(), mad.size()}};
  const iovec buffer = remote(address, size);
  const long length = process_vm_readv(caller(), parts.data(), parts.size(), &buffer, 1, 0);
  if (length != static_cast<long>(size)) return -EFAULT;
  const int error = mads_.send(file, header, std::move(mad));
  return error < 0 ? error : length;
}

bool SystemCalls::copy_in(uint64_t address, void* to, size_t size) const {
  const iovec here{to, size};
  const iovec there = remote(address, size);
  return process_vm_readv(caller(), &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

bool SystemCalls::copy_out(uint64_t address, void* from, size_t size) const {
  const iovec here{from, size};
  const iovec there = remote(address, size);
  return process_vm_writev(caller(), &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

}  // namespace umadd
