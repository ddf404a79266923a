#pragma once

#include <sys/types.h>

#include <memory>
#include <tuple>

#include "mad_layer.h"

namespace umadd {

struct Descriptor {
  pid_t process;
  int fd;

  friend bool operator<(Descriptor a, Descriptor b) { return std::tie(a.process, a.fd) < std::tie(b.process, b.fd); }
};

// Which process holds which device file. A file lives until its last holder closes it or exits.
class FileTable {
 public:
  FileTable(EventLoop& loop, MadLayer& mads, std::string tally_log)
      : loop_(loop), mads_(mads), tally_log_(std::move(tally_log)) {}

  pid_t process_of(pid_t thread);

  void add(Descriptor descriptor, std::shared_ptr<DeviceFile> file);
  // Null if `descriptor` is not one of our devices.
  DeviceFile* find(Descriptor descriptor);
  void release(Descriptor descriptor);

 private:
  void note_if_inherited(Descriptor descriptor, const std::shared_ptr<DeviceFile>& file);

  EventLoop& loop_;
  MadLayer& mads_;
  std::string tally_log_;
  std::map<Descriptor, std::shared_ptr<DeviceFile>> files_;
  std::unordered_map<pid_t, pid_t> process_of_;
};

}  // namespace umadd
