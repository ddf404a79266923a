#include "applets/common/commands/device_listing.h"

#include <algorithm>

#include "base/text.h"

namespace ibx::applets {

Failed DeviceListing::no_such_device(const std::string& device) const {
  const std::vector<std::string> devices = files_.devices();
  return fail("there is no device '{}'; this host has {}", device, devices.empty() ? "none" : join(devices, ", "));
}

Result<std::vector<DeviceChoice>> DeviceListing::choices_for(const std::string& via, const Context& context) {
  std::vector<DeviceChoice> choices;
  if (names_simulation(via)) {
    const Connection connection = IBX_TRY(connect(context.loop, {via, std::nullopt}));
    for (const std::string& note : connection.notes) context.report(note);
    files_.add_simulated(connection.transport->port());
    choices.push_back({connection.transport->port().name.device});
  } else if (via == "all") {
    for (const std::string& device : files_.devices()) choices.push_back({device});
  } else if (files_.has(via)) {
    choices.push_back({via});
  } else {
    for (const LocalPort& port : IBX_TRY(ports_named(via, LocalPorts().list(split(via, ':').front())))) {
      choices.push_back({port.name.device, port.name.number});
    }
  }
  return choices;
}

Result<bool> DeviceListing::show_each(std::vector<DeviceChoice> named, const Context& context,
                                      const std::function<Result<>(const DeviceChoice&)>& show) {
  if (!named.empty() && via_.typed()) return usage_error("give either --via or a device, not both");
  const bool has_operands = !named.empty();
  std::vector<std::string> vias = has_operands ? std::vector<std::string>() : via_.values();
  if (!has_operands && vias.empty()) vias.emplace_back("all");
  for (const std::string& via : vias) {
    for (const DeviceChoice& choice : IBX_TRY(choices_for(via, context))) named.push_back(choice);
  }
  size_t failed = 0;
  for (const DeviceChoice& choice : named) {
    const Result<> shown = has_operands && !files_.has(choice.device) ? no_such_device(choice.device) : show(choice);
    if (shown) continue;
    context.report(shown.error().message);
    ++failed;
  }
  return failed == 0 || (vias == std::vector<std::string>{"all"} && failed < named.size());
}

Result<std::vector<PortNumber>> DeviceListing::ports_of(const std::string& device) const {
  std::vector<PortNumber> ports = files_.ports(device);
  if (ports.empty()) return fail("{} is broken: it shows no ports", device);
  return ports;
}

}  // namespace ibx::applets
