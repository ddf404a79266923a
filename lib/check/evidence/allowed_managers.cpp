#include "check/evidence/allowed_managers.h"

#include <algorithm>

#include "model/naming/host_list.h"
#include "model/naming/name_index.h"

namespace ibx::check {

AllowedManagers::AllowedManagers(const Evidence& evidence) : lists_(evidence.criteria.audit.managers) {
  if (!lists_.empty()) nodes_ = NameIndex(evidence.graph, evidence.names).select_present(lists_);
}

bool AllowedManagers::has(const Manager& manager) const {
  if (lists_.empty()) return true;
  if (manager.port) return std::ranges::binary_search(nodes_, manager.port->node);
  // One that discovery did not reach is known only by the GUID that it gives.
  return manager.info && std::ranges::any_of(lists_, [&](const std::string& list) {
           return std::ranges::count(split_host_list(list), manager.info->get(SmInfo::guid), parse_guid) != 0;
         });
}

}  // namespace ibx::check
