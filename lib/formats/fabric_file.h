// Any file that describes fabrics, told apart by its content.
#pragma once

#include "formats/plan/choices.h"
#include "model/baseline.h"
#include "model/snapshot.h"

namespace ibx {

struct FabricFile {
  std::vector<Snapshot> fabrics;      // at least one
  std::vector<std::string> warnings;  // each begins with the file's name
};

// The snapshots may lack the parts that are not wanted.
Result<FabricFile> parse_fabric_file(std::string_view bytes, std::string_view file_name,
                                     const Parts& wanted = Parts::all());
// The path "-" is standard input, here and in read_baseline().
Result<FabricFile> read_fabric_file(const std::string& path, const Parts& wanted = Parts::all());

// Any of those files, or else a cabling plan.
Result<Baseline> parse_baseline(std::string_view bytes, std::string_view file_name, const PlanChoices& choices = {});
Result<Baseline> read_baseline(const std::string& path, const PlanChoices& choices = {});

}  // namespace ibx
