#pragma once

#include "check/diagnosis.h"
#include "graph_writers.h"
#include "report/failures.h"
#include "routing/route_report.h"
#include "support/hardware_reports.h"

// Whatever the reader of snapshots accepts, every report must be able to use.
inline void make_every_report(const ibx::Snapshot& snapshot) {
  using namespace ibx;
  if (snapshot.graph().size() != 0) write_in_every_format(snapshot.graph());
  check::Criteria criteria;
  static_cast<void>(check::diagnose(snapshot, criteria));
  criteria.baselines = {Baseline::of(snapshot.graph())};
  static_cast<void>(check::diagnose(snapshot, criteria));
  const routing::RouteReport routes = routing::survey_all_routes(snapshot);
  static_cast<void>(check::examine(snapshot, criteria, {.routes = &routes}, check::route_rules));
  if (snapshot.hardware) make_hardware_reports(snapshot);
  Output out;
  JsonWriter json(out);
  const auto object = json.object();
  write_json_failures(json, snapshot, criteria.names);
}
