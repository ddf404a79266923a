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
void check_link_settings(const Evidence& evidence, Findings& findings);
void check_ipoib_groups(const Evidence& evidence, Findings& findings);
void check_sibling_partitions(const Evidence& evidence, Findings& findings);
void audit_m_keys(const Evidence& evidence, Findings& findings);
void audit_violations(const Evidence& evidence, Findings& findings);
void audit_managers(const Evidence& evidence, Findings& findings);
void audit_opensm_config(const Evidence& evidence, Findings& findings);
void audit_partitions(const Evidence& evidence, Findings& findings);
void audit_enforcement(const Evidence& evidence, Findings& findings);
// For a command that does not run check_answers, and so has no other words for what discovery missed.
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
    check_link_settings,
    check_ipoib_groups,
    check_sibling_partitions,
});

// Those of `ibx routes`.
inline constexpr auto route_rules = std::to_array<Rule>({check_routes, note_discovery_failures});

// Those of `ibx audit`.
inline constexpr auto audit_rules = std::to_array<Rule>({
    note_discovery_failures,
    audit_m_keys,
    audit_violations,
    audit_managers,
    audit_opensm_config,
    audit_partitions,
    audit_enforcement,
});

}  // namespace ibx::check
