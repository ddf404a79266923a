#include "applets/common/node_list.h"

namespace ibx::applets::ibrouters {

extern const Applet applet{
    "ibrouters", "", "List a fabric's routers", NodeList::exit_failed, make_node_list<NodeType::router>, OwnLink::yes};

}  // namespace ibx::applets::ibrouters
