#include "applets/common/state_use.h"

#include <algorithm>

#include "base/state_folder.h"

namespace ibx::applets {

std::optional<std::string> state_folder_for(const FabricSource& source) {
  const std::vector<std::string> vias = source.ports().named_ports();
  const bool is_real = source.is_live() && std::ranges::none_of(vias, names_simulation);
  return is_real ? state_folder() : named_state_folder();
}

Result<ibx::history::Recollection> recall(const Context& context, FabricSource& source,
                                          std::span<const Snapshot> snapshots) {
  auto past = IBX_TRY(ibx::history::recall(state_folder_for(source), snapshots, source.names(context)));
  for (const std::string& warning : past.warnings) context.report(warning);
  return past;
}

bool reads_all_ports(const FabricSource& source) {
  return source.is_live() && std::ranges::count(source.ports().named_ports(), "all") != 0;
}

void add_unreached_fabrics(const FabricSource& source, const ibx::history::Recollection& past,
                           ibx::check::Findings& findings) {
  if (!reads_all_ports(source)) return;
  for (const ibx::history::AcceptedFabric& fabric : past.unreached) findings.add(unreached_fabric(fabric));
}

}  // namespace ibx::applets
