#include "config/key_files.h"

#include <cstdlib>

#include "base/lines.h"
#include "base/text.h"

namespace ibx {
namespace {

using Words = std::span<const std::string_view>;

Result<> for_each_entry(std::string_view text, std::string_view file_name, const std::function<Result<>(Words)>& take) {
  return for_each_line(text, file_name, [&take](const Line& line) {
    const auto words = split_words(line.text.substr(0, line.text.find('#')));
    return words.empty() ? Result<>() : take(words);
  });
}

std::optional<KeyFiles::CabledPort> parse_link_end(std::string_view word) {
  const size_t colon = word.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto guid = parse_u64(word.substr(0, colon), 16);
  const auto port = parse_number<PortNumber>(word.substr(colon + 1), 10);
  return guid && port ? std::optional(KeyFiles::CabledPort{Guid{*guid}, *port}) : std::nullopt;
}

Result<> add_neighbors(std::string_view text, std::string_view file_name, KeyFiles& files) {
  auto& neighbors = files.neighbors;
  constexpr size_t usual_line_length = 42;
  neighbors.reserve(text.size() / usual_line_length);
  IBX_TRY(for_each_entry(text, file_name, [&neighbors](Words words) -> Result<> {
    const auto near = parse_link_end(words.front()), far = parse_link_end(words.back());
    if (words.size() != 2 || !near || !far) return fail("expected GUID:PORT GUID:PORT");
    if (neighbors.try_emplace(*near, *far).first->second == *far) return {};
    return fail("port {} of {} already has another neighbour", near->port, to_string(near->port_guid));
  }));
  // After a cable has moved, OpenSM keeps the old port's line. A line that its far end's own line contradicts is
  // dropped.
  std::vector<KeyFiles::CabledPort> stale;
  for (const auto& [near, far] : neighbors) {
    if (const auto back = neighbors.find(far); back != neighbors.end() && back->second != near) stale.push_back(near);
  }
  for (const KeyFiles::CabledPort& near : stale) neighbors.erase(near);
  return {};
}

Result<> add_lid_ranges(std::string_view text, std::string_view file_name, KeyFiles& files) {
  return for_each_entry(text, file_name, [&files](Words words) -> Result<> {
    constexpr unsigned most_lids_of_a_port = 128;
    if (words.size() != 3) return fail("expected a GUID, its first LID and its last");
    const auto guid = parse_u64(words[0], 16);
    const auto first = parse_number<uint16_t>(words[1]), last = parse_number<uint16_t>(words[2]);
    if (!guid || !first || !last || *last < *first || *last >= *first + most_lids_of_a_port) {
      return fail("expected a GUID, its first LID and its last");
    }
    const KeyFiles::LidRange range{Lid{*first}, Lid{*last}};
    if (files.lids.try_emplace(Guid{*guid}, range).first->second == range) return {};
    return fail("{} already has other LIDs", to_string(Guid{*guid}));
  });
}

}  // namespace

Result<> add_key_lines(std::string_view text, std::string_view file_name, KeysByGuid& keys) {
  return for_each_entry(text, file_name, [&keys](Words words) -> Result<> {
    const auto guid = parse_u64(words.front(), 16), key = parse_u64(words.back(), 16);
    if (words.size() != 2 || !guid || !key) return fail("expected a GUID and a key, both in hex");
    if (keys.try_emplace(Guid{*guid}, *key).first->second == *key) return {};
    return fail("{} already has another key", to_string(Guid{*guid}));
  });
}

Result<KeyFiles::Texts> KeyFiles::Texts::read(const std::string& folder) {
  const auto read_one = [&folder](std::string_view name) -> Result<std::string> {
    const std::string path = fmt::format("{}/{}", folder, name);
    return path_exists(path) ? read_file(path, max_file_size) : std::string();
  };
  Texts texts{folder};
  texts.guid2mkey = IBX_TRY(read_one("guid2mkey"));
  texts.guid2vskey = IBX_TRY(read_one("guid2vskey"));
  texts.neighbors = IBX_TRY(read_one("neighbors"));
  texts.guid2lid = IBX_TRY(read_one("guid2lid"));
  return texts;
}

size_t KeyFiles::Texts::digest() const {
  size_t digest = 0;
  for (const std::string* text : {&guid2mkey, &guid2vskey, &neighbors, &guid2lid}) {
    digest = digest * 65599 + std::hash<std::string>()(*text);
  }
  return digest;
}

Result<KeyFiles> KeyFiles::parse(const Texts& texts) {
  KeyFiles files{texts.folder};
  IBX_TRY(add_key_lines(texts.guid2mkey, texts.folder + "/guid2mkey", files.m_keys));
  IBX_TRY(add_key_lines(texts.guid2vskey, texts.folder + "/guid2vskey", files.vs_keys));
  IBX_TRY(add_neighbors(texts.neighbors, texts.folder + "/neighbors", files));
  IBX_TRY(add_lid_ranges(texts.guid2lid, texts.folder + "/guid2lid", files));
  return files;
}

std::string opensm_cache_folder() {
  const char* const chosen = std::getenv("OSM_CACHE_DIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/cache/opensm";
}

}  // namespace ibx
