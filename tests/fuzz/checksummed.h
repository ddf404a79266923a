#pragma once

#include <fmt/format.h>
#include <zlib.h>

#include "base/text.h"

// Gives each line the checksum that the state folder's files have, which a fuzzer would never find.
inline std::string with_checksums(const uint8_t* data, size_t size) {
  std::string text;
  for (const std::string_view line : ibx::split({reinterpret_cast<const char*>(data), size}, '\n')) {
    if (line.empty()) continue;
    text += fmt::format("{:08x}\t{}\n", crc32_z(0, reinterpret_cast<const Bytef*>(line.data()), line.size()), line);
  }
  return text;
}
