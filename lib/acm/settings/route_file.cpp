#include "acm/settings/route_file.h"

#include <algorithm>

#include "base/text.h"

namespace ibx::acm {
namespace {

std::string_view before_comma(std::string_view word) { return word.substr(0, word.find(',')); }

// A malformed heading also begins a section. Otherwise its rows would be added to the previous port's.
bool begins_section(Words words) {
  if (words[0] == "Switch" || words[0] == "Channel" || words[0] == "Router") return true;
  return std::ranges::any_of(words, [](std::string_view word) { return word.find("base") != std::string_view::npos; });
}

// Channel Adapter 0x0002c90300000011, base LID 5, ...
Result<std::pair<Lid, Guid>> section_heading(Words words) {
  const size_t guid_at = words[0] == "Channel" ? 2 : 1;
  constexpr std::string_view label[] = {"base", "LID"};
  const auto found = std::search(words.begin(), words.end(), std::begin(label), std::end(label));
  if (words.size() <= guid_at || words.end() - found < 3) return fail("expected a port GUID, then 'base LID N,'");
  const auto guid = parse_u64(before_comma(words[guid_at]), 16);
  if (!guid || *guid == 0) return fail("'{}' is not a port GUID", before_comma(words[guid_at]));
  const auto lid = parse_number<uint16_t>(before_comma(found[2]));
  if (!lid || !is_unicast(Lid{*lid})) return fail("'{}' is not a unicast LID", before_comma(found[2]));
  return std::pair{Lid{*lid}, Guid{*guid}};
}

// 0x0007 : 0 : 4 : 16
Result<> add_row(Words words, std::vector<RouteDump::Row>& rows) {
  std::vector<std::string_view> fields;
  for (const std::string_view word : words) {
    for (const std::string_view field : split(word, ':')) {
      if (!field.empty()) fields.push_back(field);
    }
  }
  if (fields.size() >= 2 && fields[1] == "UNREACHABLE") return {};
  if (fields.size() != 4) return fail("expected DLID : SL : MTU : RATE");
  const auto lid = parse_number<uint16_t>(fields[0]);
  const auto sl = parse_number<uint8_t>(fields[1], 10);
  const auto mtu = parse_number<uint8_t>(fields[2], 10);
  const auto rate = parse_number<uint8_t>(fields[3], 10);
  if (!lid || !is_unicast(Lid{*lid})) return fail("'{}' is not a unicast LID", fields[0]);
  if (!sl || *sl > 15) return fail("'{}' is not a service level from 0 to 15", fields[1]);
  if (!mtu || *mtu < 1 || *mtu > 5) return fail("'{}' is not an MTU code from 1 to 5", fields[2]);
  if (!rate || *rate < 2 || *rate > 63) return fail("'{}' is not a rate code from 2 to 63", fields[3]);
  rows.push_back({Lid{*lid}, *sl, *mtu, *rate});
  return {};
}

}  // namespace

Result<RouteDump> parse_route_file(std::string_view text, std::string_view file_name, std::span<const Guid> sources,
                                   Warnings& warnings) {
  RouteDump dump;
  std::vector<RouteDump::Row>* wanted_rows = nullptr;
  const auto take_line = [&](Words words) -> Result<> {
    if (!begins_section(words)) return wanted_rows != nullptr ? add_row(words, *wanted_rows) : Result<>();
    wanted_rows = nullptr;
    const auto [lid, guid] = IBX_TRY(section_heading(words));
    RouteDump::Section& section = dump.sections.emplace(lid, RouteDump::Section{guid}).first->second;
    if (section.guid != guid) return fail("LID {} already belongs to {}", raw(lid), to_string(section.guid));
    if (std::find(sources.begin(), sources.end(), guid) != sources.end()) wanted_rows = &section.rows;
    return {};
  };
  IBX_TRY(for_each_setting(text, file_name, warnings, take_line));
  return dump;
}

}  // namespace ibx::acm
