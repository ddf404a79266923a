#include "via/readiness.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "via/choice.h"

namespace ibx {
namespace {

std::optional<Obstacle> rate_obstacle(const LocalPort& port, RateFloor floor) {
  const LinkRate least = floor.asked_of(port.rate);
  const bool narrow = port.rate.lanes < least.lanes;
  const bool slow = port.rate.speed < least.speed;
  if (!narrow && !slow) return std::nullopt;
  const std::string name = to_string(port.name);
  const std::string expected = to_string(floor);
  if (!port.rate.known()) {
    return Obstacle{Stage::rate, fmt::format("{} shows no rate that ibx knows, and {} is expected", name, expected)};
  }
  const std::string_view advice = narrow ? "reseat or replace its cable" : "check what its cable and both ends support";
  return Obstacle{Stage::rate, fmt::format("{} runs at {}, not {}; {}", name, to_string(port.rate), expected, advice)};
}

}  // namespace

std::string_view to_string(Stage stage) {
  constexpr std::array<std::string_view, 4> names{"driver", "cable", "subnet manager", "rate"};
  return names[raw(stage)];
}

std::optional<Obstacle> obstacle_of(const LocalPort& port, RateFloor floor) {
  if (const Result<> usable = check_usable(port); !usable) {
    return Obstacle{port.is_infiniband ? Stage::cable : Stage::driver, usable.error().message};
  }
  if (port.active()) return rate_obstacle(port, floor);
  const std::string_view cause = port.state == PortState::armed
                                     ? "the subnet manager has not finished with it; see that manager's log"
                                     : "no subnet manager has configured it; check that one runs on this fabric";
  return Obstacle{Stage::subnet_manager,
                  fmt::format("{} has a link but stays in {}: {}", to_string(port.name), to_string(port.state), cause)};
}

std::vector<Obstacle> obstacles_of(std::string_view via, const LocalPorts::Listing& listing, RateFloor floor) {
  Result<std::vector<LocalPort>> ports = cluster_ports_named(via, listing);
  if (!ports) return {{Stage::driver, ports.error().message}};
  // Ethernet ports matter only as the explanation, where there is nothing else.
  if (std::any_of(ports->begin(), ports->end(), [](const LocalPort& port) { return port.is_infiniband; })) {
    std::erase_if(*ports, [](const LocalPort& port) { return !port.is_infiniband; });
  }
  std::vector<Obstacle> obstacles;
  for (const LocalPort& port : *ports) {
    if (auto obstacle = obstacle_of(port, floor)) obstacles.push_back(*std::move(obstacle));
  }
  if (via == "all") {
    for (const std::string& problem : listing.broken) obstacles.push_back({Stage::driver, problem});
    return obstacles;
  }
  if (obstacles.size() < ports->size()) return {};
  return {*std::max_element(obstacles.begin(), obstacles.end(),
                            [](const Obstacle& a, const Obstacle& b) { return a.stage < b.stage; })};
}

}  // namespace ibx
