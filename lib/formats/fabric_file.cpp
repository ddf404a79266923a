#include "formats/fabric_file.h"

#include "base/lines.h"
#include "formats/cabling_plan.h"
#include "formats/cache.h"
#include "formats/snapshot_file.h"
#include "formats/topology_line.h"
#include "formats/topology_reader.h"

namespace ibx {
namespace {

bool looks_like_topology(std::string_view text) {
  bool found = false;
  // Failing is the way to stop early; the reader that is chosen reports what is wrong with the text.
  static_cast<void>(for_each_line(text, {}, [&](const Line& line) -> Result<> {
    const auto content = topology_line::parse(line.text);
    found = content && (std::holds_alternative<topology_line::Heading>(*content) ||
                        std::holds_alternative<topology_line::Setting>(*content));
    return found ? Result<>(Failed(Error{})) : Result<>();
  }));
  return found;
}

}  // namespace

Result<FabricFile> parse_fabric_file(std::string_view bytes, std::string_view file_name, const Parts& wanted) {
  if (looks_like_snapshot(bytes)) return decode_snapshots(bytes, file_name, wanted);
  FabricFile file;
  Topology& topology = file.fabrics.emplace_back(Snapshot{std::string(file_name)}).topology;
  if (looks_like_cache(bytes)) {
    topology = IBX_TRY(decode_cache(bytes, file_name));
    return file;
  }
  ParsedTopology parsed = IBX_TRY(parse_topology(bytes, file_name));
  topology = {.graph = std::move(parsed.graph), .source = Source::topology_text};
  file.warnings = std::move(parsed.warnings);
  return file;
}

Result<FabricFile> read_fabric_file(const std::string& path, const Parts& wanted) {
  return parse_fabric_file(IBX_TRY(read_file(path, max_topology_file_size)), path, wanted);
}

Result<Baseline> parse_baseline(std::string_view bytes, std::string_view file_name) {
  if (!looks_like_snapshot(bytes) && !looks_like_cache(bytes) && !looks_like_topology(bytes))
    return parse_cabling_plan(bytes, file_name);
  FabricFile file = IBX_TRY(parse_fabric_file(bytes, file_name, {}));
  Baseline baseline;
  for (const Snapshot& fabric : file.fabrics) baseline.add(fabric.graph());
  baseline.warnings = std::move(file.warnings);
  return baseline;
}

Result<Baseline> read_baseline(const std::string& path) {
  return parse_baseline(IBX_TRY(read_file(path, max_topology_file_size)), path);
}

}  // namespace ibx
