#include "applets/common/node_list.h"

namespace ibx::applets::ibnodes {

extern const Applet applet{"ibnodes",
                           "",
                           "List a fabric's adapters and switches",
                           NodeList::exit_failed,
                           make_node_list<NodeType::adapter, NodeType::switch_node>,
                           OwnLink::yes};

}  // namespace ibx::applets::ibnodes
