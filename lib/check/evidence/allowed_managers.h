#pragma once

#include "check/evidence/evidence.h"

namespace ibx::check {

// Who may run a subnet manager, by the audit's list. With no list, anybody may.
class AllowedManagers {
 public:
  explicit AllowedManagers(const Evidence& evidence);

  [[nodiscard]] bool has(const Manager& manager) const;
  // Those that the list names, in order, whether or not they run one now.
  [[nodiscard]] std::span<const NodeIndex> nodes() const { return nodes_; }

 private:
  std::span<const std::string> lists_;
  std::vector<NodeIndex> nodes_;
};

}  // namespace ibx::check
