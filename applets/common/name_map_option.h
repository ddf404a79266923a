#pragma once

#include "applets/common/applet.h"
#include "config/node_name_map.h"

namespace ibx::applets {

// --node-name-map, and the names that it gives.
class NameMapOption {
 public:
  void declare(CommandLine& line);

  // A broken map must not keep an operator from looking at the fabric, so it is reported once and counts as empty.
  const NodeNameMap& names(const Context& context);
  // What names() reported.
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  // As typed; empty for the default.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<NodeNameMap> names_;
  std::optional<Error> error_;
};

}  // namespace ibx::applets
