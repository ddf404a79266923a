#pragma once

#include <optional>

#include "config/opensm_config.h"
#include "model/snapshot.h"

namespace ibx::check {

// What `ibx audit` is told beside the fabric.
struct AuditCriteria {
  // Lists of the names and GUIDs that may run a subnet manager. With none, no manager is called foreign.
  std::vector<std::string> managers;
  std::optional<OpensmConfig> opensm;

  // What a snapshot must have.
  static Parts parts() { return {.managers = true, .partitions = true, .security = true}; }
};

}  // namespace ibx::check
