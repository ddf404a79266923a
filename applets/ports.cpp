#include "applets/common/applet.h"
#include "applets/common/criteria_options.h"
#include "applets/common/fabric_options.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "port/device_files.h"
#include "report/table.h"
#include "via/readiness.h"

namespace ibx::applets::ports {
namespace {

constexpr std::chrono::seconds default_wait{60};
// The kernel announces no change of a port's state in sysfs.
constexpr std::chrono::milliseconds poll_interval{100};

// The chosen ports at one moment, and what keeps them from being ready.
struct Readiness {
  std::vector<LocalPort> ports;
  std::vector<Obstacle> obstacles;
};

void print_table(std::span<const LocalPort> ports, bool with_models, Output& out) {
  if (ports.empty()) return;
  std::vector<TableColumn> columns{{"PORT"},
                                   {"STATE", Align::left, 7},
                                   {"PHYSICAL", Align::left, 8},
                                   {"RATE", Align::left, 8},
                                   {"LID", Align::right, 5},
                                   {"SM LID", Align::right},
                                   {"GUID"}};
  if (with_models) columns.insert(columns.end(), {{"FIRMWARE"}, {"MODEL"}, {"BOARD ID"}});
  TextTable table(out, columns);
  for (const LocalPort& port : ports) {
    const auto lid_text = [&port](Lid lid) {
      return port.is_infiniband && is_unicast(lid) ? std::to_string(raw(lid)) : "-";
    };
    const std::string rate = !port.is_infiniband ? "Ethernet" : port.link_up() ? to_string(port.rate) : "-";
    TextTable::Row row{{to_string(port.name)},
                       {std::string(to_string(port.state))},
                       {std::string(to_string(port.physical_state))},
                       {rate},
                       {lid_text(port.lid)},
                       {lid_text(port.sm_lid)},
                       {to_string(port.gid.guid)}};
    if (with_models) {
      const DeviceModel device = model_of(DeviceFiles(), port.name.device);
      for (const auto& fact : {device.firmware, device.model, device.board_id}) row.push_back({fact.value_or("-")});
    }
    table.add(row);
  }
  table.print();
}

void write_ports(std::span<const LocalPort> ports, JsonWriter& json) {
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
    const DeviceModel device = model_of(DeviceFiles(), port.name.device);
    json.member("firmware", device.firmware);
    json.member("model", device.model);
    json.member("board_id", device.board_id);
  }
}

void write_verdict(std::span<const Obstacle> obstacles, JsonWriter& json) {
  json.member("ready", obstacles.empty());
  const auto list = json.key("not_reached").array();
  for (const Obstacle& obstacle : obstacles) {
    const auto entry = json.object();
    json.member("stage", to_string(obstacle.stage));
    json.member("message", obstacle.message);
  }
}

class Ports final : public Command {
 public:
  void declare(CommandLine& line) override {
    line.optional_value("-w,--wait", "SECONDS", "Wait until a port is Active (default: 60; 0 looks once)",
                        [this](std::string_view text) -> Result<> {
                          wait_ = default_wait;
                          if (text.empty()) return {};
                          wait_ = parse_decimal(text) == 0.0 ? Duration() : IBX_TRY(parse_seconds(text));
                          return {};
                        });
    declare_expected_rate(line, "Also require at least this width and speed, such as 4xHDR, HDR or 200G", floor_);
    line.flag("--json", "Print JSON", json_);
    line.flag("-q,--quiet", "Print no list, only what is wrong", quiet_);
    line.flag("-v,--verbose", "Also show firmware, model and board id", verbose_);
    fabric_.declare(line);
    line.remove("--timeout,--retries,--m_key,--keys,--pkey-idx,--errors,--debug");  // it sends no MADs
    line.example("", "List every local port");
    line.example("--wait 120", "In a boot script: go on once any port is Active");
    line.example("-q --via all --expect 4xHDR", "Every port must be at its full rate now");
    line.notes(
        "With --wait or --expect, each --via needs one port that is ready, and '--via all' needs every InfiniBand "
        "port. Otherwise the exit status is 1, and stderr names the stage that was not reached: driver, cable, subnet "
        "manager or rate.");
  }

  Result<Ending> run(Context& context) override {
    IBX_TRY(choose(context));
    const Readiness readiness = is_gate() ? wait_until_ready(context.loop) : read_ports();
    if (!is_gate()) {
      // Without a gate, only a name that leads to no port is an error.
      for (const std::string& via : host_vias_) IBX_TRY(ports_named(via, listing_));
    }
    print(readiness, context.out);
    if (!is_gate() || readiness.obstacles.empty()) {
      for (const std::string& problem : listing_.broken) context.report(problem);
      return RunOutcome::healthy;
    }
    const std::string after = wait_ > Duration() ? fmt::format(" after {:g} s", to_seconds(*wait_)) : "";
    for (const Obstacle& obstacle : readiness.obstacles) {
      context.report(fmt::format("not ready{}: {}: {}", after, to_string(obstacle.stage), obstacle.message));
    }
    return RunOutcome::findings;
  }

 private:
  [[nodiscard]] bool is_gate() const { return wait_ || floor_; }

  // An embedded fabric's port never changes, so it is read here, once.
  Result<> choose(const Context& context) {
    std::vector<std::string> vias = IBX_TRY(fabric_.vias());
    if (vias.empty()) vias.emplace_back();
    for (const std::string& via : vias) {
      if (!names_simulation(via)) {
        host_vias_.push_back(via);
        continue;
      }
      const Connection connection = IBX_TRY(connect(context.loop, {via, std::nullopt}));
      for (const std::string& note : connection.notes) context.report(note);
      simulated_.push_back(connection.transport->port());
    }
    return {};
  }

  Readiness read_ports() {
    const RateFloor floor = floor_.value_or(RateFloor());
    if (!host_vias_.empty()) listing_ = LocalPorts().list();
    Readiness readiness;
    for (const std::string& via : host_vias_) {
      for (const LocalPort& port : ports_named(via, listing_).value_or(std::vector<LocalPort>())) {
        if (std::count(readiness.ports.begin(), readiness.ports.end(), port) == 0) readiness.ports.push_back(port);
      }
      for (const Obstacle& obstacle : obstacles_of(via, listing_, floor)) readiness.obstacles.push_back(obstacle);
    }
    for (const LocalPort& port : simulated_) {
      readiness.ports.push_back(port);
      if (const auto obstacle = obstacle_of(port, floor)) readiness.obstacles.push_back(*obstacle);
    }
    return readiness;
  }

  // A wrong rate is waited out too: a link can train again.
  Readiness wait_until_ready(EventLoop& loop) {
    const TimePoint deadline = loop.now() + wait_.value_or(Duration());
    while (true) {
      Readiness readiness = read_ports();
      const Duration left = deadline - loop.now();
      if (readiness.obstacles.empty() || left <= Duration()) return readiness;
      loop.run_for(std::min<Duration>(left, poll_interval));
    }
  }

  void print(const Readiness& readiness, Output& out) const {
    if (json_) {
      JsonWriter json(out);
      const auto document = json.object();
      json.member("schema", 1);
      write_ports(readiness.ports, json);
      if (is_gate()) write_verdict(readiness.obstacles, json);
    } else if (!quiet_) {
      print_table(readiness.ports, verbose_, out);
    }
  }

  FabricOptions fabric_;
  std::optional<Duration> wait_;
  std::optional<RateFloor> floor_;
  bool json_ = false;
  bool quiet_ = false;
  bool verbose_ = false;
  std::vector<std::string> host_vias_;  // an empty one stands for any port
  std::vector<LocalPort> simulated_;
  LocalPorts::Listing listing_;
};

}  // namespace

extern const Applet applet{"ports",
                           "",
                           "List this host's ports, or wait until they are ready",
                           plain_statuses,
                           make_command<Ports>,
                           Links::none,
                           HelpGroup::readiness};

}  // namespace ibx::applets::ports
