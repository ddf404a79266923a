#pragma once

#include <map>
#include <string>
#include <vector>

#include "port/local_port.h"

namespace ibx {

// Without the blanks around it.
Result<std::string> read_sysfs_file(const std::string& path);

// The sysfs files of this host's RDMA devices, as text. Unlike LocalPorts it folds and judges nothing, and reads only
// what it is asked for, since most files cost a command to the firmware.
class DeviceFiles {
 public:
  explicit DeviceFiles(const std::string& class_folder = "/sys/class") : folder_(class_folder + "/infiniband/") {}

  // Gives an embedded fabric's port the files that the kernel would.
  void add_simulated(const LocalPort& port);

  // The host's, in the order of their bytes.
  [[nodiscard]] std::vector<std::string> devices() const;
  [[nodiscard]] bool has(const std::string& device) const;
  [[nodiscard]] bool has(const PortName& port, const std::string& file) const;
  // In rising order.
  [[nodiscard]] std::vector<PortNumber> ports(const std::string& device) const;

  // Without the blanks around it.
  [[nodiscard]] Result<std::string> text(const std::string& device, const std::string& file) const;
  [[nodiscard]] Result<std::string> text(const PortName& port, const std::string& file) const;

  // Of a device or a port: "0x1f", or the number before the colon in "4: ACTIVE".
  template <typename Owner>
  [[nodiscard]] Result<uint64_t> number(const Owner& owner, const std::string& file) const {
    return number_in(IBX_TRY(text(owner, file)), file);
  }
  [[nodiscard]] Result<Guid> guid(const std::string& device, const std::string& file) const;
  [[nodiscard]] Result<Guid> port_guid(const PortName& port) const;

 private:
  struct Simulated {
    PortNumber port = 0;
    std::map<std::string, std::string> files;  // by path below the device
  };

  static Result<uint64_t> number_in(const std::string& content, const std::string& file);

  std::string folder_;
  std::map<std::string, Simulated> simulated_;
};

// What a device says that it is. A fact is absent if the driver does not give it.
struct DeviceModel {
  std::optional<std::string> firmware, model, board_id;
};

DeviceModel model_of(const DeviceFiles& files, const std::string& device);

}  // namespace ibx
