#pragma once

#include "collect/counter_sweep.h"
#include "config/node_name_map.h"
#include "exporter/metrics_text.h"

namespace ibx {

// The series of every node and port, under the names and labels of treydock's infiniband_exporter.
// Each has the `fabric` label too.
std::vector<MetricFamily> port_metrics(std::string_view fabric, const Discovery& discovery, const CounterSweep& sweep,
                                       const NodeNameMap& names);

}  // namespace ibx
