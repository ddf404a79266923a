#pragma once

#include "check/diagnosis.h"
#include "exporter/metrics_text.h"

namespace ibx {

// What `ibx check` makes of the snapshot: its subnet managers, the count of each kind of finding, and its slow links.
std::vector<MetricFamily> verdict_metrics(const Snapshot& snapshot, const check::Criteria& criteria,
                                          const check::RunFacts& run);

// infiniband_exporter_sm_up, for the managers that the recorder remembers.
MetricFamily manager_presence(const Snapshot& snapshot, const Snapshot& remembered, const NodeNameMap& names);

}  // namespace ibx
