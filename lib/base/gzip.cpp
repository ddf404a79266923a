#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>

namespace ibx {
namespace {

constexpr int window_with_gzip_header = MAX_WBITS + 16;
// zlib counts in 32 bits, so it is given pieces.
constexpr size_t zlib_piece = 65536;

void feed_zlib(z_stream& stream, std::string_view& bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(std::min(bytes.size(), zlib_piece));
  bytes.remove_prefix(stream.avail_in);
}

// Runs `step` with room for `room` more bytes of `out`, and gives its status.
template <typename Step>
int append_from_zlib(z_stream& stream, std::string& out, size_t room, const Step& step) {
  out.resize(out.size() + room);
  stream.next_out = reinterpret_cast<Bytef*>(out.data() + out.size() - room);
  stream.avail_out = static_cast<uInt>(room);
  const int status = step();
  out.resize(out.size() - stream.avail_out);
  return status;
}

}  // namespace

bool looks_like_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

GzipWriter::GzipWriter(Effort effort) : stream_(std::make_unique<z_stream>()) {
  constexpr int usual_memory_level = 8;
  if (deflateInit2(stream_.get(), effort == Effort::fastest ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                   window_with_gzip_header, usual_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipWriter::~GzipWriter() { deflateEnd(stream_.get()); }

void GzipWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    feed_zlib(*stream_, bytes);
    drain(Z_NO_FLUSH);
  }
}

std::string GzipWriter::finish() {
  drain(Z_FINISH);
  return std::move(packed_);
}

GzipPiece GzipWriter::finish_piece() {
  drain(Z_SYNC_FLUSH);
  return {packed_.substr(gzip_header.size()), static_cast<uint32_t>(stream_->adler), stream_->total_in};
}

std::string gzip_trailer(std::span<const GzipPiece* const> pieces) {
  uint64_t checksum = 0, size = 0;
  for (const GzipPiece* piece : pieces) {
    checksum = crc32_combine(checksum, piece->checksum, static_cast<z_off_t>(piece->size));
    size += piece->size;
  }
  std::string trailer("\x03\0", 2);  // an empty block that says that it is the last
  for (const uint64_t number : {checksum, size}) {
    for (unsigned shift = 0; shift < 32; shift += 8) trailer += static_cast<char>(number >> shift);
  }
  return trailer;
}

void GzipWriter::drain(int flush) {
  do {
    append_from_zlib(*stream_, packed_, zlib_piece, [&] { return deflate(stream_.get(), flush); });
  } while (stream_->avail_out == 0);
}

std::string gzip(std::string_view bytes, GzipWriter::Effort effort) {
  GzipWriter writer(effort);
  writer.write(bytes);
  return writer.finish();
}

GzipReader::GzipReader(std::string_view packed) : stream_(std::make_unique<z_stream>()), unread_(packed) {
  if (inflateInit2(stream_.get(), window_with_gzip_header) != Z_OK) throw std::bad_alloc();
}

GzipReader::~GzipReader() { inflateEnd(stream_.get()); }

Result<std::string> GzipReader::read(size_t count) {
  std::string bytes;
  bytes.reserve(count);
  while (!ended_ && bytes.size() < count) {
    if (stream_->avail_in == 0) feed_zlib(*stream_, unread_);
    const int status = append_from_zlib(*stream_, bytes, std::min(count - bytes.size(), zlib_piece),
                                        [this] { return inflate(stream_.get(), Z_NO_FLUSH); });
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR) return fail("it is cut off");
    ended_ = status == Z_STREAM_END;
    if (!ended_ && status != Z_OK) return fail("it is damaged: {}", stream_->msg ? stream_->msg : zError(status));
  }
  if (ended_ && stream_->avail_in + unread_.size() != 0) return fail("it is damaged: other data follows its end");
  return bytes;
}

Result<size_t> GzipReader::skip(size_t count) {
  size_t skipped = 0;
  do {
    skipped += IBX_TRY(read(std::min(count - skipped, zlib_piece))).size();
  } while (!ended_ && skipped < count);
  return skipped;
}

}  // namespace ibx
