#include "applets/common/applet.h"
#include "applets/common/fabric_options.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace ibx::applets::ports {
namespace {

void print_table(std::span<const LocalPort> ports, Output& out) {
  size_t name_width = 4;
  for (const LocalPort& port : ports) name_width = std::max(name_width, to_string(port.name).size());
  const auto row = [&](auto... cells) {
    out.print("{1:{0}}  {2:7}  {3:8}  {4:8}  {5:>5}  {6:>6}  {7}\n", name_width, cells...);
  };
  row("PORT", "STATE", "PHYSICAL", "RATE", "LID", "SM LID", "GUID");
  for (const LocalPort& port : ports) {
    const auto lid_text = [&port](Lid lid) {
      return port.is_infiniband && is_unicast(lid) ? std::to_string(raw(lid)) : "-";
    };
    const std::string rate = !port.is_infiniband ? "Ethernet" : port.link_up() ? to_string(port.rate) : "-";
    row(without_controls(to_string(port.name)), to_string(port.state), to_string(port.physical_state), rate,
        lid_text(port.lid), lid_text(port.sm_lid), to_string(port.gid.guid));
  }
}

void print_json(std::span<const LocalPort> ports, Output& out) {
  JsonWriter json(out);
  const auto document = json.object();
  json.member("schema", 1);
  const auto list = json.key("ports").array();
  for (const LocalPort& port : ports) {
    const auto entry = json.object();
    json.member("via", to_string(port.name));
    json.member("link_layer", port.is_infiniband ? "InfiniBand" : "Ethernet");
    json.member("state", to_string(port.state));
    json.member("physical_state", to_string(port.physical_state));
    json.member("rate", port.link_up() && port.rate.known() ? std::optional(to_string(port.rate)) : std::nullopt);
    json.member("lid", port.lid);
    json.member("sm_lid", port.sm_lid);
    json.member("guid", port.gid.guid);
    json.member("gid", port.gid);
  }
}

class Ports final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.flag("--json", "Print JSON", json_);
    fabric_.declare(line);
    line.example("", "List every local port");
  }

  Result<int> run(Context& context) override {
    const std::vector<LocalPort> ports = IBX_TRY(chosen_ports(context));
    json_ ? print_json(ports, context.out) : print_table(ports, context.out);
    return exit_success;
  }

 private:
  [[nodiscard]] Result<std::vector<LocalPort>> chosen_ports(const Context& context) const {
    std::vector<std::string> vias = IBX_TRY(fabric_.vias());
    if (vias.empty()) vias.emplace_back("all");
    const LocalPorts::Listing listing = LocalPorts().list();
    for (const std::string& problem : listing.broken) context.report(problem);
    std::vector<LocalPort> ports;
    for (const std::string& via : vias) {
      if (names_simulation(via)) {
        const Connection connection = IBX_TRY(connect(context.loop, {via, std::nullopt}));
        for (const std::string& note : connection.notes) context.report(note);
        ports.push_back(connection.transport->port());
      } else {
        for (const LocalPort& port : IBX_TRY(ports_named(via, listing))) ports.push_back(port);
      }
    }
    return ports;
  }

  FabricOptions fabric_;
  bool json_ = false;
};

}  // namespace

extern const Applet applet{"ports", "", "List this host's ports", 1, make_command<Ports>};

}  // namespace ibx::applets::ports
