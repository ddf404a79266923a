#include "applets/common/commands/dump_tables.h"

namespace ibx::applets::dump_lfts {
namespace {

class DumpUnicast final : public DumpTables {
 public:
  Result<Ending> run(Context& context) override { return run_as_script(context, false); }
};

}  // namespace

extern const Applet applet{"dump_lfts",
                           "",
                           "Print the unicast tables of all switches (the old name)",
                           stock_statuses,
                           make_command<DumpUnicast>,
                           Links::optional};

}  // namespace ibx::applets::dump_lfts
