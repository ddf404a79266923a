#include "applets/common/node_list.h"

namespace ibx::applets::ibswitches {

extern const Applet applet{
    "ibswitches", "", "List a fabric's switches", NodeList::exit_failed, make_node_list<NodeType::switch_node>,
    OwnLink::yes};

}  // namespace ibx::applets::ibswitches
