#pragma once

#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "model/graph.h"

// The binary file of `ibnetdiscover --cache`. It holds no routes, and FDR10 comes back as QDR.
namespace ibx {

inline constexpr size_t max_cache_file_size = 256 * mebibyte;

struct CachedFabric {
  Graph graph;  // never empty
  size_t max_hops = 0;
};

// Whether the bytes begin as a cache does.
bool looks_like_cache(std::string_view bytes);

// The graph must not be empty. M_Keys are written as zero.
Result<std::string> encode_cache(const Graph& graph, size_t max_hops);

// A port that is listed but has no record, as the stock tool leaves a silent one, is kept without a PortInfo.
Result<CachedFabric> decode_cache(std::string_view bytes, std::string_view file_name);
Result<CachedFabric> read_cache_file(const std::string& path);

}  // namespace ibx
