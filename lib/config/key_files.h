// The files in which OpenSM keeps each port's keys, and what is needed to tell which port a MAD will reach.
#pragma once

#include <unordered_map>

#include "base/file.h"
#include "base/ids.h"

namespace ibx {

using KeysByGuid = std::unordered_map<Guid, uint64_t>;

// Takes the lines of guid2mkey or guid2vskey: a GUID and its key, both in hex. Errors never show a key.
Result<> add_key_lines(std::string_view text, std::string_view file_name, KeysByGuid& keys);

struct KeyFiles {
  static constexpr size_t max_file_size = 128 * mebibyte;

  // A switch's ports all have the GUID of its port 0.
  struct CabledPort {
    Guid port_guid{};
    PortNumber port = 0;
    friend bool operator==(const CabledPort&, const CabledPort&) = default;
  };
  struct CabledPortHash {
    size_t operator()(const CabledPort& end) const { return raw(end.port_guid) * 257 + end.port; }
  };
  struct LidRange {
    Lid first{}, last{};
    friend bool operator==(const LidRange&, const LidRange&) = default;
  };

  // The bytes of a folder's files. One that is absent is empty.
  struct Texts {
    std::string folder, guid2mkey, guid2vskey, neighbors, guid2lid;

    static Result<Texts> read(const std::string& folder);
    // Equal for equal files.
    [[nodiscard]] size_t digest() const;
  };

  std::string folder;
  KeysByGuid m_keys, vs_keys;
  std::unordered_map<CabledPort, CabledPort, CabledPortHash>
      neighbors;  // without those that the far end's own line contradicts
  std::unordered_map<Guid, LidRange> lids;

  static Result<KeyFiles> parse(const Texts& texts);
};

// Where OpenSM keeps them: $OSM_CACHE_DIR, or else /var/cache/opensm.
std::string opensm_cache_folder();

}  // namespace ibx
