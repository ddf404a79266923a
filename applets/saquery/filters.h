#pragma once

#include "applets/common/command_line.h"
#include "applets/saquery/record_types.h"
#include "wire/sa_path.h"

namespace ibx::applets::saquery {

// The options that narrow PathRecord and MCMemberRecord queries.
struct Filters {
  // `on_pair` is called for the options that name both ends of a path, which also ask for paths.
  void declare(CommandLine& line, const std::function<void()>& on_pair);

  RecordQuery path{PathRecord::id};
  RecordQuery member{McMemberRecord::id};
  // The ends of --src-to-dst, which may need looking up. Empty: any.
  std::string source, destination;
};

// A number that fits the field.
Result<uint64_t> parse_value_of(const FieldInfo& field, std::string_view text);
Result<Gid> parse_typed_gid(std::string_view text);

}  // namespace ibx::applets::saquery
