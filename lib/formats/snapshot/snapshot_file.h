// The file of `ibx snapshot`. docs/dev/formats.md describes its format.
#pragma once

#include "formats/fabric_file.h"

namespace ibx {

inline constexpr size_t max_snapshot_file_size = 256 * mebibyte;
// Both for the bytes that a file unpacks to and for the memory that its lists take once read.
inline constexpr size_t max_unpacked_snapshot_size = 1024 * mebibyte;
inline constexpr size_t max_snapshot_fabrics = 1024;

// Also true of any other gzip file, and of a snapshot that was unpacked, which decode_snapshots() refuses as such.
bool looks_like_snapshot(std::string_view bytes);

// M_Keys and SM_Keys are written as zero.
Result<std::string> encode_snapshots(std::span<const Snapshot> fabrics);

// Parts that are not wanted count towards the checksum, and take no memory. A graph may be empty.
Result<FabricFile> decode_snapshots(std::string_view bytes, std::string_view file_name,
                                    const Parts& wanted = Parts::all());

}  // namespace ibx
