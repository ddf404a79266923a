#pragma once

#include "config/node_name_map.h"
#include "exporter/metrics_text.h"
#include "model/snapshot.h"

namespace ibx {

// Of cables and sensors, as far as the snapshot has them. What a device does not report has no series.
// Sensors have the names of treydock/infiniband_exporter's ibswinfo collector.
std::vector<MetricFamily> hardware_metrics(const Snapshot& snapshot, const NodeNameMap& names);

}  // namespace ibx
