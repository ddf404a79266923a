#include "applets/common/commands/table_dump_options.h"

#include "base/text.h"

namespace ibx::applets {

void declare_table_dump_options(CommandLine& line, TableDumpOptions& options) {
  line.flag("-a,--all", "Also print the entries that lead nowhere", options.all);
  line.flag("-n,--no_dests", "Do not name destinations; with -M, print masks in hex", options.brief);
  line.flag("-M,--Multicast", "Print the multicast table", options.multicast);
}

Result<> take_lid_range(std::span<const std::string> words, TableDumpOptions& options) {
  for (size_t index = 0; index < words.size(); ++index) {
    const std::optional<int> lid = parse_number<int>(words[index]);
    if (!lid) return usage_error("'{}' is not a LID, such as 16 or 0x10", words[index]);
    (index == 0 ? options.first : options.last) = static_cast<unsigned>(*lid);
  }
  return {};
}

}  // namespace ibx::applets
