#pragma once

#include "applets/common/applet.h"
#include "model/name_index.h"

namespace ibx::applets {

// --only NAME..., which limits a report to some hosts or switches.
class OnlyOption {
 public:
  // `what` completes "... only these hosts or switches".
  void declare(CommandLine& line, std::string_view what);

  [[nodiscard]] bool is_given() const { return !lists_.empty(); }
  [[nodiscard]] const std::vector<std::string>& lists() const { return lists_; }
  // Fails for a name that finds nothing, and reports the gaps in a range.
  [[nodiscard]] Result<std::vector<NodeIndex>> select(const Context& context, const NameIndex& index) const;

 private:
  std::vector<std::string> lists_;
};

}  // namespace ibx::applets
