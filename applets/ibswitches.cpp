#include "applets/common/commands/node_list.h"

namespace ibx::applets::ibswitches {

extern const Applet applet{
    "ibswitches",   "", "List a fabric's switches", stock_statuses, make_node_list<NodeType::switch_node>,
    Links::optional};

}  // namespace ibx::applets::ibswitches
