#pragma once

#include "check/diagnosis.h"
#include "exporter/metrics_text.h"

namespace ibx {

// What `ibx check` makes of the snapshot: its subnet managers, the count of each kind of finding, and its slow links.
std::vector<MetricFamily> verdict_metrics(const Snapshot& snapshot, const check::Criteria& criteria);

}  // namespace ibx
