#include "applets/common/only_option.h"

#include "model/host_list.h"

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

}  // namespace ibx::applets
