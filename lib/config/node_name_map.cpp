#include "config/node_name_map.h"

#include "base/lines.h"
#include "base/text.h"

namespace ibx {
namespace {

Result<std::string_view> name_in(std::string_view text) {
  if (!text.starts_with('"')) return trim(text.substr(0, text.find('#')));
  const size_t end = text.find('"', 1);
  if (end == std::string_view::npos) return fail("the name has no closing quote");
  return text.substr(1, end - 1);
}

}  // namespace

Result<> NodeNameMap::add(std::string_view line) {
  if (line.empty() || line.starts_with('#')) return {};
  const auto word = line.substr(0, line.find_first_of(" \t\"#"));
  const auto guid = parse_guid(word);
  // Sixteen hexadecimal digits that have lost their 0x may happen to read as an octal number.
  if (!guid || (word.size() == 16 && word.starts_with("00"))) {
    return fail("'{}' is not a GUID; expected a line such as 0x0002c90300000020 \"name\"", ascii_excerpt(word));
  }
  const auto name = IBX_TRY(name_in(trim(line.substr(word.size()))));
  if (!name.empty()) names_.emplace(*guid, without_controls(name));
  return {};
}

Result<NodeNameMap> NodeNameMap::parse(std::string_view text, std::string_view file_name) {
  NodeNameMap map;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) { return map.add(trim(line.text)); }));
  return map;
}

Result<NodeNameMap> NodeNameMap::load(const std::string& path) {
  if (path.empty() && !path_exists(default_path)) return NodeNameMap();
  const std::string file = path.empty() ? default_path : path;
  const std::string text = IBX_TRY(read_file(file, max_file_size));
  return parse(text, file);
}

std::string NodeNameMap::name_of(Guid node_guid, std::string_view description) const {
  const auto named = names_.find(node_guid);
  return named != names_.end() ? named->second : printable_ascii(description);
}

}  // namespace ibx
