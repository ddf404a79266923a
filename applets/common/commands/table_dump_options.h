#pragma once

#include "applets/common/command_line.h"
#include "formats/stock/table_dump.h"

namespace ibx::applets {

// -a, -n and -M, which ibroute and dump_fts share.
inline constexpr std::string_view verbose_table_help = "With -M, also print the table's capacity and top";

void declare_table_dump_options(CommandLine& line, TableDumpOptions& options);
// From the operands FIRST and LAST, which may be missing.
Result<> take_lid_range(std::span<const std::string> words, TableDumpOptions& options);

}  // namespace ibx::applets
