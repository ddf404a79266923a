#pragma once

#include "base/json_writer.h"
#include "config/node_name_map.h"
#include "routing/route_report.h"

// The figures of a report on routes. check/verdict_output.h writes its findings.
namespace ibx::routing {

void write_figures(Output& out, const RouteReport& report, const Snapshot& snapshot, const NodeNameMap& names);
// As members of an open object, with the notes.
void write_figures(JsonWriter& json, const RouteReport& report, const Graph& graph, const NodeNameMap& names);

}  // namespace ibx::routing
