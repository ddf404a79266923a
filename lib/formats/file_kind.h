// The kinds of file that ibx writes, told apart by their content.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ibx {

enum class FileKind : uint8_t {
  snapshot,
  cache,
  topology,
  port_list,
  node_list,
  diff,
  json,
  dot,
  slurm,
  plan,
  metrics,
  page
};

// So much of a file's beginning tells its kind.
inline constexpr size_t file_kind_sample_size = 65536;

// None for a file of any other kind.
std::optional<FileKind> kind_of_file(std::string_view beginning);
std::string_view to_string(FileKind kind);  // "a snapshot"

}  // namespace ibx
