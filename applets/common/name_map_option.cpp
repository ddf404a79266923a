#include "applets/common/name_map_option.h"

namespace ibx::applets {

void NameMapOption::declare(CommandLine& line) {
  line.option("--node-name-map", "FILE", "Take the names of nodes from FILE", path_);
}

const NodeNameMap& NameMapOption::names(const Context& context) {
  if (names_) return *names_;
  auto loaded = NodeNameMap::load(path_);
  if (loaded) return names_.emplace(*std::move(loaded));
  error_ = loaded.error();
  context.report("going on without the node name map: " + loaded.error().message);
  return names_.emplace();
}

}  // namespace ibx::applets
