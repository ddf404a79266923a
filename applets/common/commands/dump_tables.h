#pragma once

#include "applets/common/fabric_source.h"
#include "formats/stock/table_dump.h"

namespace ibx::applets {

// dump_fts, and the two scripts around it.
class DumpTables : public Command {
 public:
  void declare(CommandLine& line) override;
  Result<Ending> run(Context& context) override;

 protected:
  // As dump_lfts or dump_mfts: a notice follows the tables, and only a usage error fails.
  Result<Ending> run_as_script(Context& context, bool multicast);

 private:
  Result<Snapshot> take_snapshot(const Context& context);

  FabricSource source_;
  TableDumpOptions options_;
  std::vector<std::string> words_;
};

}  // namespace ibx::applets
