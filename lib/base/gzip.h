#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

struct z_stream_s;

namespace ibx {

bool looks_like_gzip(std::string_view bytes);

// Part of a gzip stream. The header, any such pieces and their trailer make a whole one.
struct GzipPiece {
  std::string bytes;
  uint32_t checksum = 0;  // this and `size` are of the data before compression
  uint64_t size = 0;
};
inline constexpr std::string_view gzip_header{"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10};
std::string gzip_trailer(std::span<const GzipPiece* const> pieces);

// Compresses piece by piece. It throws std::bad_alloc if zlib has no memory.
class GzipWriter {
 public:
  enum class Effort : uint8_t { fastest, usual };

  explicit GzipWriter(Effort effort = Effort::usual);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter();

  void write(std::string_view bytes);
  // Each of these two ends the writer.
  std::string finish();
  GzipPiece finish_piece();

 private:
  void drain(int flush);

  std::unique_ptr<z_stream_s> stream_;
  std::string packed_;
};

std::string gzip(std::string_view bytes, GzipWriter::Effort effort = GzipWriter::Effort::usual);

// Unpacks only as much as is asked for. `packed` must outlive it. Errors begin with "it": "it is cut off".
class GzipReader {
 public:
  explicit GzipReader(std::string_view packed);
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader();

  // Fewer than `count` bytes only at the end, which is when the checksum is verified.
  Result<std::string> read(size_t count);
  // The same, keeping nothing; gives how many there were.
  Result<size_t> skip(size_t count);

 private:
  std::unique_ptr<z_stream_s> stream_;
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace ibx
