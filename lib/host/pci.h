// The PCI bus, as sysfs shows it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ibx::host {

struct PcieRate {
  double gigatransfers = 0;  // a second, on each lane
  unsigned lanes = 0;

  [[nodiscard]] bool falls_short_of(PcieRate other) const {
    return gigatransfers < other.gigatransfers || lanes < other.lanes;
  }
};

std::string to_string(PcieRate rate);  // "16 GT/s x8"

// From a root port or a switch's downstream port to the device below it.
struct PcieLink {
  std::string upper, lower;  // their addresses
  std::optional<PcieRate> current;
  std::optional<PcieRate> possible;  // the most that both ends can do; none unless that is known
};

// A function that is meant for InfiniBand, and has no RDMA device.
struct IdleFunction {
  std::string address;
  std::string driver;  // empty if none is bound

  [[nodiscard]] bool is_given_to_guest() const {
    return driver.find("vfio") != std::string::npos || driver == "pci-stub";
  }
};

class PciBus {
 public:
  explicit PciBus(const std::string& sysfs) : devices_(sysfs + "/bus/pci/devices/") {}

  // "0000:3b:00.0" if that is the last name of the path, and otherwise empty.
  static std::string address_of(const std::filesystem::path& function);
  // From the function up to its root port. The path must have no symbolic links.
  std::vector<PcieLink> links_above(std::filesystem::path function);
  // Without virtual functions. None if the bus cannot be listed.
  [[nodiscard]] std::optional<std::vector<IdleFunction>> idle_functions(const std::vector<std::string>& in_use) const;

 private:
  std::string devices_;
  std::map<std::string, PcieLink> links_;  // by the upper end, since many adapters can share a link
};

}  // namespace ibx::host
