#pragma once

#include <filesystem>
#include <map>

#include "port/local_ports.h"

namespace ibx {

// A /sys/class in a temporary folder, with the files and wording of the kernel's.
class FakeSysfs {
 public:
  using Files = std::map<std::string, std::string>;

  FakeSysfs();
  FakeSysfs(const FakeSysfs&) = delete;
  FakeSysfs& operator=(const FakeSysfs&) = delete;
  ~FakeSysfs();

  // An Active InfiniBand port with a umad device and the next GUID, from 0x0002c90300000001; then `changes`.
  void add_port(const std::string& device, unsigned number, const Files& changes = {});
  void write(const std::string& path, const std::string& line) const;
  void link(const std::string& path, const std::string& target) const {
    std::filesystem::create_symlink(target, root_ / path);
  }
  void remove(const std::string& path) const { std::filesystem::remove_all(root_ / path); }

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] LocalPorts host() const { return LocalPorts(root_); }

 private:
  std::filesystem::path root_;
  unsigned ports_added_ = 0;
};

}  // namespace ibx
