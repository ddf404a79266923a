#include "applets/common/commands/node_list.h"

namespace ibx::applets::ibrouters {

extern const Applet applet{
    "ibrouters", "", "List a fabric's routers", stock_statuses, make_node_list<NodeType::router>, Links::optional};

}  // namespace ibx::applets::ibrouters
