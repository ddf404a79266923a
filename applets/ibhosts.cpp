#include "applets/common/node_list.h"

namespace ibx::applets::ibhosts {

extern const Applet applet{
    "ibhosts", "", "List a fabric's adapters", NodeList::exit_failed, make_node_list<NodeType::adapter>, OwnLink::yes};

}  // namespace ibx::applets::ibhosts
