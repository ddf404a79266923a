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

}  // namespace ibx::check
