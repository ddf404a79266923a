// Limits verdicts to a part of the fabric. Findings about the subnet managers concern every node, and stay.
#pragma once

#include "check/diagnosis.h"
#include "model/name_index.h"

namespace ibx::check {

// Every node that a check knows of: in the fabrics, in the baseline, or only as the subject of a finding.
class KnownNodes {
 public:
  KnownNodes(std::span<const Snapshot> fabrics, std::span<const Verdict> verdicts, const Criteria& criteria);

  [[nodiscard]] const NameIndex& index() const { return index_; }
  // Keeps what concerns the `chosen` places of the index. Gives the number of findings that it took out.
  size_t limit(std::span<Verdict> verdicts, std::span<const NodeIndex> chosen) const;

 private:
  struct Known {
    std::optional<Guid> guid;
    std::string name;
    bool is_absent;  // only the baseline has it
  };

  NameIndex index_;
  std::vector<Known> nodes_;
};

// Keeps what concerns the cables and nodes of the baseline. Gives the number of findings that it took out.
size_t limit_to_baseline(Verdict& verdict, const Graph& graph, const Baseline& baseline, const NodeNameMap& names);

}  // namespace ibx::check
