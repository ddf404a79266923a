// The rules. Each reads the evidence and adds findings and gaps; none reads what another has added.
#pragma once

#include <array>

#include "check/finding.h"

namespace ibx::check {

struct Evidence;
using Rule = void (*)(const Evidence&, Findings&);

void check_link_changes(const Evidence& evidence, Findings& findings);
void check_past_falls(const Evidence& evidence, Findings& findings);
void check_answers(const Evidence& evidence, Findings& findings);
void check_managers(const Evidence& evidence, Findings& findings);
void check_subnet(const Evidence& evidence, Findings& findings);
void check_cabling(const Evidence& evidence, Findings& findings);
void check_absences(const Evidence& evidence, Findings& findings);
void check_rails(const Evidence& evidence, Findings& findings);
void check_link_rates(const Evidence& evidence, Findings& findings);
void check_counters(const Evidence& evidence, Findings& findings);
void check_congestion(const Evidence& evidence, Findings& findings);
void check_management_changes(const Evidence& evidence, Findings& findings);
void check_idle_ports(const Evidence& evidence, Findings& findings);
void check_hardware(const Evidence& evidence, Findings& findings);
void check_routes(const Evidence& evidence, Findings& findings);
// For a command that runs check_routes alone, and so has no other words for what discovery missed.
void note_discovery_failures(const Evidence& evidence, Findings& findings);

// Those of `ibx check`.
inline constexpr auto fabric_rules = std::to_array<Rule>({
    check_link_changes,
    check_past_falls,
    check_answers,
    check_managers,
    check_subnet,
    check_cabling,
    check_absences,
    check_rails,
    check_link_rates,
    check_counters,
    check_congestion,
    check_management_changes,
    check_idle_ports,
    check_hardware,
    check_routes,
});

// Those of `ibx routes`.
inline constexpr auto route_rules = std::to_array<Rule>({check_routes, note_discovery_failures});

}  // namespace ibx::check
