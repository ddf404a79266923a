// What ibstat and ibstatus share: choosing devices, and going on past those that fail.
#pragma once

#include <functional>

#include "applets/common/fabric_options.h"
#include "port/device_files.h"

namespace ibx::applets {

struct DeviceChoice {
  std::string device;
  std::optional<PortNumber> port;  // none for all of them
};

class DeviceListing {
 public:
  void declare(CommandLine& line) { via_.declare(line); }

  // Calls `show` for each of `named`; with none, for what --via names, or else for every device. Failures are reported.
  // Returns false if a device that the user named failed, or if all devices did.
  Result<bool> show_each(std::vector<DeviceChoice> named, const Context& context,
                         const std::function<Result<>(const DeviceChoice&)>& show);

  [[nodiscard]] const DeviceFiles& files() const { return files_; }
  // Fails for a device that has no ports.
  [[nodiscard]] Result<std::vector<PortNumber>> ports_of(const std::string& device) const;

 private:
  Result<std::vector<DeviceChoice>> choices_for(const std::string& via, const Context& context);
  [[nodiscard]] Failed no_such_device(const std::string& device) const;

  ViaOption via_;
  DeviceFiles files_;
};

}  // namespace ibx::applets
