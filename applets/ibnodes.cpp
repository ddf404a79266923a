#include "applets/common/commands/node_list.h"

namespace ibx::applets::ibnodes {

extern const Applet applet{"ibnodes",
                           "",
                           "List a fabric's adapters and switches",
                           stock_statuses,
                           make_node_list<NodeType::adapter, NodeType::switch_node>,
                           Links::optional};

}  // namespace ibx::applets::ibnodes
