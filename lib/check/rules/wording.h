// Phrases that several rules use.
#pragma once

#include "check/evidence/evidence.h"

namespace ibx::check {

// A finding about the cable at this port.
Finding at_cable(const Evidence& evidence, Kind kind, PortRef port, std::string problem, std::string advice);
// A finding about a node as a whole.
Finding at_node(const Evidence& evidence, Kind kind, NodeIndex node, std::string problem, std::string advice);

std::vector<Place> places_at(const Evidence& evidence, std::span<const PortRef> ports);
// What the fabric is compared with: "the baseline" or, in an event, "the known fabric".
std::string_view baseline_name(const Evidence& evidence);
// " since the baseline", or nothing in an event, which has its own time.
std::string_view since_baseline(const Evidence& evidence);

// Gives it these nodes as cut off, and a line such as "it hides 12 nodes: ...".
void add_cut_off(Finding& finding, std::string_view verb, std::vector<PlaceEnd> nodes);
// If some of its ports are disabled, says so, and advises enabling the first.
void explain_disabled_ports(const Evidence& evidence, Finding& finding);

// Gaps such as "`what`: cannot read ...", one for each cause.
void note_failures(const Evidence& evidence, Topic topic, std::string_view what, std::span<const Failure> failures,
                   Findings& findings);

// For the audit: "an attacker could ..."
std::string attacker_could(std::string_view harm);
// A finding of the audit at a port. Those of one kind and cause become one.
Finding audit_finding(const Evidence& evidence, Kind kind, PortRef port, std::string problem, std::string_view harm,
                      std::string_view advice, uint64_t cause);

}  // namespace ibx::check
