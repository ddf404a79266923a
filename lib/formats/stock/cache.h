#pragma once

#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "model/snapshot.h"

// The binary file of `ibnetdiscover --cache`. It holds no routes, and FDR10 comes back as QDR.
namespace ibx {

inline constexpr size_t max_cache_file_size = 256 * mebibyte;

// Whether the bytes begin as a cache does.
bool looks_like_cache(std::string_view bytes);

// The graph must not be empty. M_Keys are written as zero.
Result<std::string> encode_cache(const Graph& graph, size_t max_hops);

// The graph is never empty.
// A port that is listed but has no record, as the stock tool leaves a silent one, is kept without a PortInfo.
Result<Topology> decode_cache(std::string_view bytes, std::string_view file_name);
Result<Topology> read_cache_file(const std::string& path);

}  // namespace ibx
