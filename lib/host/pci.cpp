#include "host/pci.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/text.h"
#include "port/device_files.h"

namespace ibx::host {
namespace {

// From files that hold "16.0 GT/s PCIe" or "8 GT/s", and "16". A function with no link of its own says "Unknown" and
// 0, and one that has stopped answering gives a width of 63 or 255.
std::optional<PcieRate> read_pcie_rate(const std::filesystem::path& function, std::string_view which) {
  constexpr std::array<unsigned, 7> widths{1, 2, 4, 8, 12, 16, 32};
  const auto text_of = [&](std::string_view what) {
    return read_sysfs_file(fmt::format("{}/{}_link_{}", function.string(), which, what)).value_or("");
  };
  const std::string speed = text_of("speed");
  const double gigatransfers = parse_decimal(trim(std::string_view(speed).substr(0, speed.find("GT/s")))).value_or(0);
  const unsigned lanes = parse_number<unsigned>(text_of("width"), 10).value_or(0);
  if (gigatransfers <= 0 || std::ranges::count(widths, lanes) == 0) return std::nullopt;
  return PcieRate{gigatransfers, lanes};
}

std::optional<PcieRate> lower_of(std::optional<PcieRate> a, std::optional<PcieRate> b) {
  if (!a || !b) return a ? a : b;
  return PcieRate{std::min(a->gigatransfers, b->gigatransfers), std::min(a->lanes, b->lanes)};
}

PcieLink read_pcie_link(const std::filesystem::path& lower) {
  const std::filesystem::path upper = lower.parent_path();
  PcieLink link{upper.filename(), lower.filename(),
                lower_of(read_pcie_rate(upper, "current"), read_pcie_rate(lower, "current"))};
  const auto upper_most = read_pcie_rate(upper, "max"), lower_most = read_pcie_rate(lower, "max");
  const auto limit = lower_of(upper_most, lower_most);
  // A link that has reached the limit of one end can do no more, whatever the other end is.
  const bool is_at_limit = limit && link.current && !link.current->falls_short_of(*limit);
  if ((upper_most && lower_most) || is_at_limit) link.possible = limit;
  return link;
}

}  // namespace

std::string to_string(PcieRate rate) { return fmt::format("{:g} GT/s x{}", rate.gigatransfers, rate.lanes); }

std::string PciBus::address_of(const std::filesystem::path& function) {
  const std::string name = function.filename();
  return fnmatch("[0-9a-f]*:[0-9a-f][0-9a-f]:[0-9a-f][0-9a-f].[0-7]", name.c_str(), 0) == 0 ? name : "";
}

// The folders nest as root port, then each switch's upstream and downstream port, then the function. The two ports of
// a switch are joined inside it, so only every other step is a link.
std::vector<PcieLink> PciBus::links_above(std::filesystem::path function) {
  std::vector<PcieLink> links;
  for (; !address_of(function).empty(); function = function.parent_path().parent_path()) {
    const std::string upper = address_of(function.parent_path());
    if (upper.empty()) break;
    if (!links_.contains(upper)) links_[upper] = read_pcie_link(function);
    links.push_back(links_[upper]);
  }
  return links;
}

std::optional<std::vector<IdleFunction>> PciBus::idle_functions(const std::vector<std::string>& in_use) const {
  constexpr uint64_t infiniband_controller = 0x0207, infiniband_bus = 0x0c06, other_network_controller = 0x0280;
  constexpr uint64_t mellanox = 0x15b3;
  const std::vector<std::string> addresses = list_folder(devices_);
  if (addresses.empty()) return std::nullopt;
  std::vector<IdleFunction> idle;
  for (const std::string& address : addresses) {
    if (std::ranges::count(in_use, address) != 0) continue;
    const std::string folder = devices_ + address;
    const auto number_in = [&](const char* file) {
      return parse_u64(read_sysfs_file(folder + file).value_or("")).value_or(0);
    };
    const uint64_t type = number_in("/class") >> 8;
    // The class of a ConnectX-3 does not say whether it is set to Ethernet, for which it needs no RDMA device.
    const bool may_be_ethernet = type == other_network_controller && number_in("/vendor") == mellanox;
    if (type != infiniband_controller && type != infiniband_bus && !may_be_ethernet) continue;
    // A device in another network namespace is hidden, but leaves its folder here.
    if (path_exists(folder + "/physfn") || path_exists(folder + "/infiniband")) continue;
    std::error_code unbound;
    const IdleFunction function{address, std::filesystem::read_symlink(folder + "/driver", unbound).filename()};
    if (!may_be_ethernet || function.driver.empty() || function.is_given_to_guest()) idle.push_back(function);
  }
  return idle;
}

}  // namespace ibx::host
