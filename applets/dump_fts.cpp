#include "applets/common/commands/dump_tables.h"

namespace ibx::applets::dump_fts {

extern const Applet applet{
    "dump_fts",     "", "Print the forwarding tables of all switches", stock_statuses, make_command<DumpTables>,
    Links::optional};

}  // namespace ibx::applets::dump_fts
