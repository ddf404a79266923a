// What a switch's port is for, also where it has no link now.
#pragma once

#include <map>

#include "check/evidence/layout.h"

namespace ibx::check {

// Up, down and level lead to a switch of a higher tier, a lower one or the same.
enum class Facing : uint8_t { unknown, host, up, down, level };

class PortRoles {
 public:
  explicit PortRoles(const Layout& layout);

  // By its link; else by the same port of switches that are cabled alike; else by the ports on both sides of it.
  [[nodiscard]] Facing of(PortRef port) const;
  // Of what is behind the port: 0 for a host.
  [[nodiscard]] std::optional<unsigned> tier_behind(PortRef port) const;

 private:
  using Roles = std::vector<Facing>;  // by port number
  struct Pattern {
    Roles roles;
    size_t switches;
  };

  [[nodiscard]] Facing by_link(PortRef port) const;
  [[nodiscard]] Roles roles_of(NodeIndex node) const;
  [[nodiscard]] Facing by_like_switches(PortRef port, const Roles& own) const;

  const Layout& layout_;
  std::map<std::pair<unsigned, size_t>, std::vector<Pattern>> patterns_;  // by tier and number of ports
};

}  // namespace ibx::check
