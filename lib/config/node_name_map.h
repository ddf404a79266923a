#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "base/file.h"
#include "base/ids.h"
#include "base/result.h"

namespace ibx {

// The names that an operator gives to nodes, one to a line: 0x0002c90300000020 "leaf 1"
class NodeNameMap {
 public:
  static constexpr const char* default_path = "/etc/rdma/ib-node-name-map";
  static constexpr size_t max_file_size = 16 * mebibyte;

  // Where a GUID repeats, its first name counts.
  static Result<NodeNameMap> parse(std::string_view text, std::string_view file_name);
  // With no path: the default file if there is one, else an empty map.
  static Result<NodeNameMap> load(const std::string& path = {});

  // The name given to a node GUID, or else the description; either way without control characters.
  [[nodiscard]] std::string name_of(Guid node_guid, std::string_view description) const;
  [[nodiscard]] const std::unordered_map<Guid, std::string>& names() const { return names_; }

 private:
  Result<> add(std::string_view line);

  std::unordered_map<Guid, std::string> names_;
};

}  // namespace ibx
