#include "applets/common/dump_tables.h"

namespace ibx::applets::dump_lfts {
namespace {

class DumpUnicast final : public DumpTables {
 public:
  Result<int> run(Context& context) override { return run_as_script(context, false); }
};

}  // namespace

extern const Applet applet{"dump_lfts",
                           "",
                           "Print the unicast tables of all switches (the old name)",
                           DumpTables::exit_failure,
                           make_command<DumpUnicast>,
                           OwnLink::yes};

}  // namespace ibx::applets::dump_lfts
