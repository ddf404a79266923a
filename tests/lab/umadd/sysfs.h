#pragma once

#include <map>

#include "port.h"

namespace umadd {

// The files that the kernel shows for its ports under /sys/class.
class Sysfs {
 public:
  explicit Sysfs(std::string class_folder);

  // Brings the files of `port`, whose device is /dev/infiniband/umad`index`, up to date.
  void show(const Port& port, size_t index);

 private:
  void show_device(const Port& port);
  void show_port(const Port& port);
  void withdraw(const std::string& folder);
  void publish(const std::string& name, const std::string& value);

  std::string folder_;
  std::map<std::string, std::string> published_;
};

}  // namespace umadd
