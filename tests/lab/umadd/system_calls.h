#pragma once

#include <linux/seccomp.h>

#include "file_table.h"

namespace umadd {

// Answers the guest's open, read, write, ioctl and close on /dev/infiniband/*, as ib_umad would.
class SystemCalls {
 public:
  SystemCalls(int listener, Ports& ports, const Wire& wire, FileTable& files, MadLayer& mads);

  void answer_one();

 private:
  // A value or a negative errno; nothing where the real kernel should carry the call out.
  using Outcome = std::optional<long>;

  Outcome dispatch();
  Outcome open_device(uint64_t path_address, uint32_t flags);
  long control(DeviceFile& file, uint32_t command, uint64_t address);
  long read_message(DeviceFile& file, uint64_t address, size_t size);
  long write_message(DeviceFile& file, uint64_t address, size_t size);

  template <class Registration>
  long register_agent(DeviceFile& file, uint64_t address);

  pid_t caller() const { return static_cast<pid_t>(call_.pid); }
  bool copy_in(uint64_t address, void* to, size_t size) const;
  bool copy_out(uint64_t address, void* from, size_t size) const;

  int listener_;
  Ports& ports_;
  const Wire& wire_;
  FileTable& files_;
  MadLayer& mads_;
  seccomp_notif call_{};
};

}  // namespace umadd
