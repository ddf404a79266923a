#pragma once

#include "check/diagnosis.h"
#include "exporter/hardware_metrics.h"
#include "report/listings/cable_report.h"
#include "report/listings/node_report.h"

namespace ibx {

// Whatever nodes or files say of their hardware, every report must be able to use. Gives those that are for people.
inline std::string make_hardware_reports(const Snapshot& snapshot, const Snapshot* earlier = nullptr) {
  const check::Criteria criteria{.hardware_limits = HardwareLimits()};
  const HardwareLimits limits;
  const CableReport cables(snapshot, earlier, limits, criteria.names);
  const NodeReport nodes(snapshot, limits, criteria.names);
  Output text, records;
  cables.write_table(text);
  cables.write_details(text);
  cables.write_csv_rows(text);
  nodes.write_text(text);
  JsonWriter json(records);
  const auto object = json.object();
  cables.write_json(json);
  nodes.write_json(json);
  static_cast<void>(check::diagnose(snapshot, criteria, {earlier}));
  static_cast<void>(hardware_metrics(snapshot, criteria.names));
  return text.text();
}

}  // namespace ibx
