#include "applets/common/commands/node_list.h"

namespace ibx::applets::ibhosts {

extern const Applet applet{
    "ibhosts", "", "List a fabric's adapters", stock_statuses, make_node_list<NodeType::adapter>, Links::optional};

}  // namespace ibx::applets::ibhosts
