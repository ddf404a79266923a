#include "applets/common/dump_tables.h"

namespace ibx::applets::dump_fts {

extern const Applet applet{
    "dump_fts",  "", "Print the forwarding tables of all switches", DumpTables::exit_failure, make_command<DumpTables>,
    OwnLink::yes};

}  // namespace ibx::applets::dump_fts
