#include "applets/common/only_option.h"

#include <algorithm>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "model/naming/names.h"
#include "model/tiers.h"

namespace ibx::applets {

void OnlyOption::declare(CommandLine& line, std::string_view what) {
  line.several_values("--only", "NAME...",
                      fmt::format("{} only these hosts or switches, such as 'gpu[01-16]' 'leaf*'", what), lists_);
}

Result<std::vector<NodeIndex>> OnlyOption::select(const Context& context, const NameIndex& index) const {
  std::vector<std::string> gaps;
  auto chosen = index.select(lists_, &gaps);
  if (!chosen) return Failed(Error{"--only: " + chosen.error().message, chosen.error().is_usage});
  if (!gaps.empty()) context.report("--only: no node is called " + to_host_list(std::move(gaps)));
  return chosen;
}

Result<NodeChoice> OnlyOption::choose(const Context& context, FabricSource& source,
                                      std::vector<Snapshot>& fabrics) const {
  IBX_TRY(source.require_nodes(context, fabrics));
  const NodeNameMap& names = source.names(context);
  NameIndex index;
  std::vector<const Node*> everyone;
  for (const Snapshot& fabric : fabrics) {
    index.add(fabric.graph(), names);
    for (const Node& node : fabric.graph().nodes()) everyone.push_back(&node);
  }
  auto places = select(context, index);
  // The node may be one that discovery could not reach.
  if (!places) source.report_failures(context, fabrics);
  std::vector<std::pair<std::string, Guid>> chosen;
  for (const NodeIndex at : IBX_TRY(places)) chosen.emplace_back(name_of(*everyone[at], names), everyone[at]->guid());
  std::ranges::sort(chosen, [](const auto& a, const auto& b) {
    return a.first != b.first ? naturally_before(a.first, b.first) : a.second < b.second;
  });
  NodeChoice choice;
  for (const auto& [name, guid] : chosen) choice.add(guid);
  for (Snapshot& fabric : fabrics) {
    if (fabric.complete()) continue;
    choice.drop_other_failures(fabric.topology, !find_for_certain(Directory(fabric.graph(), names), {}, lists_));
  }
  std::erase_if(fabrics, [&choice](const Snapshot& fabric) {
    return choice.in(fabric.graph()).empty() && fabric.topology.failures.empty();
  });
  return choice;
}

}  // namespace ibx::applets
