#pragma once

#include "applets/common/fabric_source.h"
#include "model/node_choice.h"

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
  [[nodiscard]] Question question() const { return {.lists = lists_}; }
  // The chosen nodes, in order of name. Removes from `fabrics` the failures of other nodes, and then each fabric that
  // has neither a chosen node nor a failure.
  Result<NodeChoice> choose(const Context& context, FabricSource& source, std::vector<Snapshot>& fabrics) const;

 private:
  std::vector<std::string> lists_;
};

}  // namespace ibx::applets
