// Adapters that are gone, have no driver or device file, a slow PCIe link or the wrong firmware.
#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "host/rules.h"

namespace ibx::host {
namespace {

std::string driver_trouble(const IdleFunction& function) {
  return function.driver.empty() ? "no driver" : fmt::format("no RDMA device, though {} is bound", function.driver);
}

std::string driver_advice(const IdleFunction& function) {
  return fmt::format("see what dmesg says of {}, and that the InfiniBand driver, such as mlx5_ib, is loaded",
                     function.address);
}

// The version that most adapters of this board have, or of equally common ones the newest.
std::string usual_firmware(const Inventory& inventory, const Adapter& adapter) {
  std::map<std::string, size_t> counts;
  for (const Adapter& other : inventory.adapters) {
    if (other.is_like(adapter) && other.model.firmware) ++counts[*other.model.firmware];
  }
  return std::ranges::max_element(counts,
                                  [](const auto& a, const auto& b) {
                                    return a.second != b.second ? a.second < b.second
                                                                : strverscmp(a.first.c_str(), b.first.c_str()) < 0;
                                  })
      ->first;
}

}  // namespace

void check_presence(const Evidence& evidence, check::Findings& findings) {
  std::vector<IdleFunction> idle = evidence.inventory.without_driver;
  for (const KnownAdapter& known : evidence.past.adapters) {
    if (!evidence.is_missing(known)) continue;
    check::Finding finding =
        at_adapter(check::Kind::missing_adapter, known,
                   known.pci_address.empty() ? "it is gone" : "it is gone from " + known.pci_address,
                   "read dmesg, then reseat the adapter or power the host off and on; if it was taken out, run 'ibx "
                   "host --forget'");
    if (const auto function = std::ranges::find(idle, known.pci_address, &IdleFunction::address);
        function != idle.end()) {
      finding.problem = fmt::format("it is gone: {} has {}", function->address, driver_trouble(*function));
      finding.advice = driver_advice(*function);
      idle.erase(function);
    }
    findings.add(std::move(finding));
  }
  for (const IdleFunction& function : idle) {
    findings.add(at_adapter(check::Kind::missing_driver, {function.address},
                            "an InfiniBand adapter with " + driver_trouble(function), driver_advice(function)));
  }
}

void check_device_files(const Evidence& evidence, check::Findings& findings) {
  for (const Adapter& adapter : evidence.inventory.adapters) {
    if (adapter.lacks.empty()) continue;
    const std::vector<std::string> kinds(adapter.lacks.begin(), adapter.lacks.end());
    check::Finding finding = at_adapter(
        check::Kind::missing_device_file, adapter, fmt::format("no {} device file", join(kinds, " or ")),
        fmt::format("run 'modprobe -a ib_{}'; in a container, pass in /dev/infiniband", join(kinds, " ib_")));
    finding.cause = check::cause_named(finding.problem);
    findings.add(std::move(finding));
  }
}

void check_pcie(const Evidence& evidence, check::Findings& findings) {
  for (const Adapter& adapter : evidence.inventory.adapters) {
    for (const PcieLink& link : adapter.pcie) {
      if (!link.current || !link.possible || !link.current->falls_short_of(*link.possible)) continue;
      const bool is_own = &link == &adapter.pcie.front();
      check::Finding finding = at_adapter(
          check::Kind::slow_pcie, adapter,
          fmt::format("PCIe at {}, where both ends can do {}", to_string(*link.current), to_string(*link.possible)),
          fmt::format(
              "power the host off and on; if this stays, reseat {}, and see that the BIOS does not limit the link",
              is_own ? "the adapter and its riser" : "the PCIe switch's board or cable"));
      finding.details = {
          fmt::format("the link from {} to {}{}", link.upper, link.lower, is_own ? "" : ", a PCIe switch")};
      finding.cause = check::cause_named(link.upper);
      findings.add(std::move(finding));
    }
  }
}

void check_firmware(const Evidence& evidence, check::Findings& findings) {
  const std::vector<std::string>& wanted = evidence.expected.firmware;
  const std::vector<Adapter>& adapters = evidence.inventory.adapters;
  for (const Adapter& adapter : adapters) {
    const auto is_like = [&](const Adapter& other) { return adapter.model.board_id && other.is_like(adapter); };
    if (wanted.empty() && std::ranges::count_if(adapters, is_like) < 2) continue;
    if (!adapter.model.firmware) {
      findings.unchecked(check::Topic::adapters,
                         fmt::format("the firmware of {}: fw_ver cannot be read", adapter.name));
      continue;
    }
    const std::string& version = *adapter.model.firmware;
    const std::vector<std::string> right =
        wanted.empty() ? std::vector{usual_firmware(evidence.inventory, adapter)} : wanted;
    if (std::ranges::count(right, version) != 0) continue;
    check::Finding finding = at_adapter(
        wanted.empty() ? check::Kind::mixed_firmware : check::Kind::wrong_firmware, adapter,
        fmt::format("firmware {}, where {} {}", version,
                    wanted.empty() ? "other adapters of its board have" : "--firmware asks for", join(right, " or ")),
        "update the firmware; one that was burnt already needs a reset of the adapter, or a reboot");
    finding.cause = check::cause_named(finding.problem);
    findings.add(std::move(finding));
  }
}

}  // namespace ibx::host
