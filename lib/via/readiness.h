// Whether this host's ports are fit for use, and if not, how far they have come.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "port/local_ports.h"
#include "wire/rate_floor.h"

namespace ibx {

// What a port needs, in the order in which it gets them.
enum class Stage : uint8_t { driver, cable, subnet_manager, rate };

std::string_view to_string(Stage stage);  // "subnet manager"

// The first stage that was not reached.
struct Obstacle {
  Stage stage;
  std::string message;  // names the port, and says what to do
};

// None if the port is Active, and neither narrower nor slower than `floor`.
std::optional<Obstacle> obstacle_of(const LocalPort& port, RateFloor floor);

// What keeps one `--via` from being ready. "all" needs every InfiniBand port. Any other name, or an empty one, needs
// one of the ports that it covers, and is judged by the port that has come furthest.
std::vector<Obstacle> obstacles_of(std::string_view via, const LocalPorts::Listing& listing, RateFloor floor);

}  // namespace ibx
