#pragma once

#include <optional>
#include <string>
#include <vector>

#include "applets/common/command_line.h"
#include "applets/common/only_option.h"
#include "formats/file_kind.h"
#include "formats/stock/topology_diff.h"

namespace ibx::applets::discover {

enum class Format : uint8_t { text, json, dot, slurm, csv };

struct Options {
  Format format = Format::text;
  RecordStyle style;
  bool ports_report = false;
  std::vector<NodeType> listed_types;
  bool show_walk = false;
  bool show_cost = false;
  bool strict = false;
  std::optional<uint32_t> max_smps;
  DiffChecks diff_checks;
  std::string save_cache, load_cache, diff_cache;
  OnlyOption only;
  std::vector<std::string> adapters;     // for Slurm
  std::vector<std::string> output_file;  // one at most

  void declare(CommandLine& line);
  // Refuses options that would have no effect together.
  [[nodiscard]] Result<> check() const;
  [[nodiscard]] FileKind output_kind() const;
};

}  // namespace ibx::applets::discover
