#include <algorithm>
#include <array>

#include "applets/common/commands/device_listing.h"
#include "base/text.h"

namespace ibx::applets::ibstat {
namespace {

constexpr std::array node_types{"???", "CA", "Switch", "Router"};
constexpr std::array states{"???", "Down", "Initializing", "Armed", "Active"};
constexpr std::array physical_states{"No state change",           "Sleep",  "Polling",           "Disabled",
                                     "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "PhyTest"};

std::string_view word_at(std::span<const char* const> words, uint64_t code) {
  return code < words.size() ? words[code] : "???";
}

// From "40 Gb/sec (4X FDR10)".
std::string rate_text(std::string_view file) {
  const uint64_t gigabits = parse_u64(file.substr(0, file.find_first_not_of("0123456789")), 10).value_or(0);
  if (file.ends_with("FDR10)")) return fmt::format("{} (FDR10)", gigabits);
  return gigabits == 2 ? "2.5" : std::to_string(gigabits);
}

Result<> write_port(const DeviceFiles& files, const PortName& port, bool indented, Output& out) {
  const auto line = [&](std::string_view label, const auto& value) {
    out.print("{}{}: {}\n", indented ? "\t\t" : "", label, value);
  };
  out.print("{}Port {}:\n", indented ? "\t" : "", port.number);
  line("State", word_at(states, IBX_TRY(files.number(port, "state"))));
  line("Physical state", word_at(physical_states, files.number(port, "phys_state").value_or(0)));
  line("Rate", rate_text(IBX_TRY(files.text(port, "rate"))));
  line("Base lid", IBX_TRY(files.number(port, "lid")));
  line("LMC", IBX_TRY(files.number(port, "lid_mask_count")));
  line("SM lid", IBX_TRY(files.number(port, "sm_lid")));
  line("Capability mask", fmt::format("{:#010x}", IBX_TRY(files.number(port, "cap_mask"))));
  line("Port GUID", to_string(IBX_TRY(files.port_guid(port))));
  line("Link layer", files.text(port, "link_layer").value_or("IB"));
  return {};
}

class Ibstat final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[DEVICE [PORT]]", "With no DEVICE, every one is shown", words_, 0, 2);
    line.flag("-l,--list_of_cas", "List only the devices' names", names_only_);
    line.flag("-s,--short", "Leave out the ports", without_ports_);
    line.flag("-p,--port_list", "List only the ports' GUIDs", guids_only_);
    listing_.declare(line);
    line.option("-z,--config", "FILE", "", [](std::string_view) { return Result<>(); });
    line.ignored_flag("-v,--verbose");
    line.ignored_flag("-d,--debug");
    line.example("", "Every device, with its ports");
    line.example("mlx5_0 1", "One port");
    line.example("-p", "The port GUIDs, as OpenSM's -g wants them");
  }

  Result<Ending> run(Context& context) override {
    std::vector<DeviceChoice> named;
    if (!words_.empty()) named.push_back({words_[0]});
    if (words_.size() > 1) {
      named[0].port = parse_number<PortNumber>(words_[1]);
      if (!named[0].port) return usage_error("'{}' is not a port number from 0 to 255", words_[1]);
    }
    const auto show_one = [&](const DeviceChoice& choice) { return show(choice, context.out); };
    return IBX_TRY(listing_.show_each(named, context, show_one)) ? RunOutcome::healthy : RunOutcome::failed;
  }

 private:
  Result<> show(const DeviceChoice& choice, Output& out) const {
    const auto type = files_.number(choice.device, "node_type");
    if (!type) return fail("{} is broken: {}", choice.device, type.error().message);
    // The stock tool does not see adapters that have no InfiniBand transport, such as iWARP's and Amazon's EFA.
    if (*type == 0 || *type >= node_types.size()) {
      if (words_.empty()) return {};
      return fail("{} is neither an InfiniBand nor a RoCE device; ibstatus shows it", choice.device);
    }
    if (names_only_ && !guids_only_) {
      out.print("{}\n", choice.device);
      return {};
    }
    const std::vector<PortNumber> ports = IBX_TRY(listing_.ports_of(choice.device));
    if (choice.port && !guids_only_ && !without_ports_ && std::ranges::count(ports, *choice.port) == 0) {
      return fail("{} has no port {}: it has {}", choice.device, *choice.port, count_of(ports.size(), "port"));
    }
    Output text;  // kept back, so that a failure leaves no half record for a parser
    const Result<> read =
        guids_only_ ? write_guids(choice.device, ports, text) : write_device(choice, node_types[*type], ports, text);
    if (!read) return fail("{} is broken: {}", choice.device, read.error().message);
    out.write(text.text());
    return {};
  }

  Result<> write_guids(const std::string& device, std::span<const PortNumber> ports, Output& out) const {
    for (const PortNumber port : ports) {
      const Guid guid = IBX_TRY(files_.port_guid({device, port}));
      if (guid != Guid{}) out.print("{}\n", to_string(guid));
    }
    return {};
  }

  Result<> write_device(const DeviceChoice& choice, std::string_view type, std::span<const PortNumber> ports,
                        Output& out) const {
    const std::string& device = choice.device;
    if (choice.port && !without_ports_) {
      out.print("{}: '{}'\n", type, device);
      return write_port(files_, {device, *choice.port}, false, out);
    }
    out.print("{0} '{1}'\n\t{0} type: {2}\n", type, device, files_.text(device, "hca_type").value_or(""));
    out.print("\tNumber of ports: {}\n", ports.back());
    out.print("\tFirmware version: {}\n", files_.text(device, "fw_ver").value_or(""));
    out.print("\tHardware version: {}\n", files_.text(device, "hw_rev").value_or(""));
    out.print("\tNode GUID: {}\n", to_string(IBX_TRY(files_.guid(device, "node_guid"))));
    out.print("\tSystem image GUID: {}\n", to_string(IBX_TRY(files_.guid(device, "sys_image_guid"))));
    if (without_ports_) return {};
    for (const PortNumber port : ports) IBX_TRY(write_port(files_, {device, port}, true, out));
    return {};
  }

  DeviceListing listing_;
  const DeviceFiles& files_ = listing_.files();
  std::vector<std::string> words_;
  bool names_only_ = false;
  bool without_ports_ = false;
  bool guids_only_ = false;
};

}  // namespace

extern const Applet applet{
    "ibstat", "", "Show this host's devices and ports", stock_statuses, make_command<Ibstat>, Links::optional};

}  // namespace ibx::applets::ibstat
