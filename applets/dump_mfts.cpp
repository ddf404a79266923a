#include "applets/common/commands/dump_tables.h"

namespace ibx::applets::dump_mfts {
namespace {

class DumpMulticast final : public DumpTables {
 public:
  void declare(CommandLine& line) override {
    DumpTables::declare(line);
    line.hide("--Multicast");
  }
  Result<Ending> run(Context& context) override { return run_as_script(context, true); }
};

}  // namespace

extern const Applet applet{"dump_mfts",
                           "",
                           "Print the multicast tables of all switches (the old name)",
                           stock_statuses,
                           make_command<DumpMulticast>,
                           Links::optional};

}  // namespace ibx::applets::dump_mfts
