#include <algorithm>
#include <array>
#include <limits>

#include "applets/common/commands/device_listing.h"
#include "base/text.h"

namespace ibx::applets::ibstatus {
namespace {

struct StatusLine {
  const char *label, *file, *if_unreadable = "unknown";
};

constexpr std::array status_lines{
    StatusLine{"default gid:\t", "gids/0"},
    StatusLine{"base lid:\t", "lid"},
    StatusLine{"sm lid:\t\t", "sm_lid"},
    StatusLine{"state:\t\t", "state"},
    StatusLine{"phys state:\t", "phys_state"},
    StatusLine{"rate:\t\t", "rate"},
    StatusLine{"link_layer:\t", "link_layer", "IB"},
};

void write_status(const DeviceFiles& files, const PortName& port, Output& out) {
  out.print("Infiniband device '{}' port {} status:\n", port.device, port.number);
  for (const StatusLine& line : status_lines) {
    const std::string value = files.text(port, line.file).value_or(line.if_unreadable);
    out.print("\t{}{}{}\n", line.label, value.empty() ? "" : " ", value);
  }
  out.write("\n");
}

Result<DeviceChoice> parse_choice(const std::string& word) {
  const size_t colon = word.find(':');
  if (colon == std::string::npos) return DeviceChoice{word};
  const auto port = parse_number<PortNumber>(word.substr(colon + 1), 10);
  if (!port) return usage_error("'{}' is not DEVICE or DEVICE:PORT", word);
  return DeviceChoice{word.substr(0, colon), port};
}

class Ibstatus final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.operands("[DEVICE[:PORT]]...", "With none, every port is shown", words_, 0,
                  std::numeric_limits<size_t>::max());
    listing_.declare(line);
    line.example("", "Every port");
    line.example("mlx5_0 mlx5_1:2", "The ports of one device, and one port of another");
  }

  Result<Ending> run(Context& context) override {
    std::erase(words_, "");  // as from a shell variable that is not set, which the stock script allows
    std::vector<DeviceChoice> named;
    for (const std::string& word : words_) named.push_back(IBX_TRY(parse_choice(word)));
    bool found_any = !named.empty();
    const bool succeeded = IBX_TRY(listing_.show_each(named, context, [&](const DeviceChoice& choice) {
      found_any = true;
      return show(choice, context);
    }));
    if (!found_any) return fail("this host has no RDMA device; see that its driver, such as mlx5_ib, is loaded");
    return succeeded ? RunOutcome::healthy : RunOutcome::failed;
  }

 private:
  Result<> show(const DeviceChoice& choice, Context& context) const {
    std::vector<PortNumber> ports = IBX_TRY(listing_.ports_of(choice.device));
    if (choice.port) {
      if (std::ranges::count(ports, *choice.port) == 0) {
        context.report(fmt::format("{} has no port {}", choice.device, *choice.port));
      }
      ports = {*choice.port};
    }
    for (const PortNumber port : ports) write_status(listing_.files(), {choice.device, port}, context.out);
    return {};
  }

  DeviceListing listing_;
  std::vector<std::string> words_;
};

}  // namespace

extern const Applet applet{
    "ibstatus",     "", "Show this host's ports in the kernel's words", stock_statuses, make_command<Ibstatus>,
    Links::optional};

}  // namespace ibx::applets::ibstatus
