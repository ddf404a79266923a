#pragma once

#include "formats/importers/graph_assembler.h"

namespace ibx {

// Reads the tables NODES, LINKS and PORTS of ibdiagnet2.db_csv, and SM_INFO and PM_INFO if it has them.
// Its columns of keys are never read.
Result<ImportedFabric> parse_db_csv(std::string_view text, std::string_view file_name);

}  // namespace ibx
