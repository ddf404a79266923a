#pragma once

#include <string>
#include <vector>

#include "port/local_port.h"

namespace ibx {

// This host's RDMA ports, as sysfs shows them.
class LocalPorts {
 public:
  struct Listing {
    std::vector<LocalPort> ports;     // in name order, Ethernet too; an SMI device is folded into its partner
    std::vector<std::string> broken;  // what could not be read, in words
  };

  explicit LocalPorts(std::string class_folder = "/sys/class") : class_folder_(std::move(class_folder)) {}

  // Most of these files cost a command to the firmware, and a sick adapter takes a minute to fail one. So if `device`
  // exists, only it and its SMI partner are read.
  [[nodiscard]] Listing list(std::string_view device = {}) const;
  [[nodiscard]] Listing list_only(const std::vector<std::string>& devices) const;
  // Reads a listed port again, except for its P_Key table.
  [[nodiscard]] Result<LocalPort> reread(const LocalPort& port) const;
  // A cheap check, of at most four commands to the firmware, that the port's state, LID, SM, GID and first free P_Key
  // entry are unchanged.
  [[nodiscard]] bool looks_the_same(const LocalPort& port) const;
  // For a port that is not Active: whether it has been in a fabric since its driver started.
  [[nodiscard]] bool has_been_up(const LocalPort& port) const;
  [[nodiscard]] std::vector<std::string> device_names() const;
  [[nodiscard]] std::vector<uint16_t> read_pkeys(const PortName& name) const;
  // The path of the port's umad device.
  [[nodiscard]] Result<std::string> umad_path(const PortName& name) const;
  [[nodiscard]] std::string port_folder(const PortName& name) const;

 private:
  [[nodiscard]] std::vector<PortNumber> port_numbers(const std::string& device) const;
  [[nodiscard]] std::vector<std::string> devices_to_read(std::string_view wanted) const;
  [[nodiscard]] Gid read_gid(const PortName& name) const;
  [[nodiscard]] Result<LocalPort> read(const PortName& name) const;
  void mark_management_bridges(std::vector<LocalPort>& ports) const;

  std::string class_folder_;
};

}  // namespace ibx
