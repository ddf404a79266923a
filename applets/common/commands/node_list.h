#pragma once

#include "applets/common/fabric_source.h"

namespace ibx::applets {

// ibhosts, ibswitches, ibrouters and ibnodes, which differ only in the types of node that they list.
class NodeList : public Command {
 public:
  explicit NodeList(std::vector<NodeType> types) : types_(std::move(types)) {}

  void declare(CommandLine& line) override;
  Result<Ending> run(Context& context) override;

 private:
  std::vector<NodeType> types_;
  std::vector<std::string> file_;
  FabricSource source_;
};

template <NodeType... Types>
std::unique_ptr<Command> make_node_list() {
  return std::make_unique<NodeList>(std::vector{Types...});
}

}  // namespace ibx::applets
