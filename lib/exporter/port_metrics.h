#pragma once

#include "config/node_name_map.h"
#include "exporter/metrics_text.h"
#include "model/counter_delta.h"
#include "model/snapshot.h"

namespace ibx {

// The series of every node and port, under the names and labels of treydock's infiniband_exporter.
// Each has the `fabric` label too. `deltas` give the share of time for which ports were stalled.
std::vector<MetricFamily> port_metrics(const Snapshot& snapshot, const NodeNameMap& names,
                                       std::span<const PortDelta> deltas = {});

}  // namespace ibx
