#include "formats/snapshot/snapshot_file.h"

#include <algorithm>
#include <array>

#include "base/gzip.h"
#include "base/text.h"
#include "formats/snapshot/snapshot_part.h"

namespace ibx {
namespace {

using namespace snapshot_format;

constexpr std::string_view snapshot_magic{"ibx snapshot\0", 13};
// A new part, or more at the end of one, takes the next minor version. Any other change takes the next major one.
constexpr uint16_t major_version = 1, minor_version = 1;

// In the order in which they are written. The first begins a fabric.
constexpr std::array stored_parts{&topology_part, &counters_part, &managers_part, &partitions_part,
                                  &tables_part,   &hardware_part, &security_part, &groups_part};
constexpr std::string_view end_mark = "end";

Failed too_large_unpacked() {
  return fail("it unpacks to more than the limit of {} MiB", max_unpacked_snapshot_size / mebibyte);
}

class SnapshotDecoder {
 public:
  SnapshotDecoder(std::string_view bytes, const Parts& wanted) : stream_(bytes), wanted_(wanted) {}

  Result<FabricFile> decode() {
    const Result<> read = read_all();
    // What looks like another version or format may be damage, which only the checksum at the end can tell.
    const size_t rest = IBX_TRY(stream_.skip(room_));
    if (!read) return Failed(read.error());
    if (rest != 0 || IBX_TRY(stream_.skip(1)) != 0) return fail("it is damaged: other data follows its end");
    if (file_.fabrics.empty()) return fail("it is damaged: it has no fabric");
    return std::move(file_);
  }

 private:
  Result<> claim(uint64_t count) {
    const bool fits = count <= room_;
    room_ = fits ? room_ - count : 0;
    return fits ? Result<>() : too_large_unpacked();
  }

  Result<std::string> take(uint64_t count) {
    IBX_TRY(claim(count));
    std::string bytes = IBX_TRY(stream_.read(count));
    if (bytes.size() != count) return fail("it is cut off");
    return bytes;
  }

  template <typename T>
  Result<T> take_number() {
    const std::string bytes = IBX_TRY(take(sizeof(T)));
    return ByteReader(bytes).get<T>();
  }

  Result<> skip(uint64_t count) {
    IBX_TRY(claim(count));
    return IBX_TRY(stream_.skip(count)) == count ? Result<>() : fail("it is cut off");
  }

  Result<> read_all() {
    IBX_TRY(claim(snapshot_magic.size()));
    if (IBX_TRY(stream_.read(snapshot_magic.size())) != snapshot_magic) {
      return fail("it is some other file compressed with gzip; unpack it first");
    }
    const auto major = IBX_TRY(take_number<uint16_t>());
    minor_ = IBX_TRY(take_number<uint16_t>());
    if (major != major_version) {
      return fail("it has format {}.{}, and this ibx reads only {}.x{}", major, minor_, major_version,
                  major > major_version ? "; use a newer ibx" : "");
    }
    for (;;) {
      const auto name_size = IBX_TRY(take_number<uint8_t>());
      const std::string name = IBX_TRY(take(name_size));
      const auto size = IBX_TRY(take_number<uint64_t>());
      if (name == end_mark) return skip(size);
      IBX_TRY(read_part(name, size));
    }
  }

  Result<> read_part(const std::string& name, uint64_t size) {
    if (name == topology_part.name) {
      if (file_.fabrics.size() == max_snapshot_fabrics) return fail("it passes {} fabrics", max_snapshot_fabrics);
      file_.fabrics.emplace_back();
      seen_.clear();
    }
    const std::string what = fmt::format("the part '{}'", printable_ascii(name));
    constexpr size_t most_parts = 256;
    if (file_.fabrics.empty() || seen_.size() == most_parts || !seen_.insert(name).second) {
      return fail("it is damaged: {} is out of place", what);
    }
    const auto* const part = std::ranges::find(stored_parts, name, &StoredPart::name);
    if (part == stored_parts.end()) IBX_TRY(note_unknown(what));
    if (part == stored_parts.end() || !(*part)->is_wanted(wanted_)) return skip(size);

    const std::string bytes = IBX_TRY(take(size));
    PartReader in(bytes, memory_left_);
    (*part)->read(in, file_.fabrics.back());
    if (const auto fault = in.fault()) return fail("it is damaged: in {}, {}", what, *fault);
    if (in.left() != 0) in.note_unknown("the end of " + what);
    for (const std::string& unknown : in.unknowns()) IBX_TRY(note_unknown(unknown));
    return {};
  }

  Result<> note_unknown(const std::string& what) {
    if (minor_ <= minor_version) return fail("it is damaged: {} is not in format {}.{}", what, major_version, minor_);
    std::string warning =
        fmt::format("skipped {}, which needs an ibx that knows format {}.{}", what, major_version, minor_);
    if (warned_.insert(warning).second) file_.warnings.push_back(std::move(warning));
    return {};
  }

  GzipReader stream_;
  Parts wanted_;
  size_t room_ = max_unpacked_snapshot_size, memory_left_ = max_unpacked_snapshot_size;
  uint16_t minor_ = 0;
  std::set<std::string> seen_;  // the parts of the last fabric
  std::set<std::string> warned_;
  FabricFile file_;
};

}  // namespace

bool looks_like_snapshot(std::string_view bytes) { return looks_like_gzip(bytes) || bytes.starts_with(snapshot_magic); }

Result<std::string> encode_snapshots(std::span<const Snapshot> fabrics) {
  // The format cannot mark a snapshot as partial, so a reader would take the nodes that were not read for missing.
  if (std::ranges::any_of(fabrics, &Snapshot::is_partial)) return fail("a part of a fabric cannot be saved");
  GzipWriter stream;
  size_t unpacked = 0;
  const auto write = [&](std::string_view bytes) {
    unpacked += bytes.size();
    stream.write(bytes);
  };
  const auto write_part = [&](std::string_view name, std::string_view body) {
    PartWriter head;
    head.put_name(name);
    head.put<uint64_t>(body.size());
    write(head.take());
    write(body);
  };
  ByteWriter header;
  header.put_bytes(bytes_of(snapshot_magic));
  header.put(major_version);
  header.put(minor_version);
  write(header.take());
  for (const Snapshot& fabric : fabrics) {
    for (const StoredPart* part : stored_parts) {
      PartWriter out;
      part->write(out, fabric);
      if (const std::string body = out.take(); !body.empty()) write_part(part->name, body);
    }
  }
  write_part(end_mark, {});
  std::string packed = stream.finish();
  if (fabrics.size() > max_snapshot_fabrics || unpacked > max_unpacked_snapshot_size ||
      packed.size() > max_snapshot_file_size) {
    return fail("the snapshot would pass the limit of {} fabrics, {} MiB, or {} MiB unpacked", max_snapshot_fabrics,
                max_snapshot_file_size / mebibyte, max_unpacked_snapshot_size / mebibyte);
  }
  return packed;
}

Result<FabricFile> decode_snapshots(std::string_view bytes, std::string_view file_name, const Parts& wanted) {
  if (bytes.starts_with(snapshot_magic)) {
    return fail("{}: this snapshot has been unpacked; compress it again with gzip", file_name);
  }
  Result<FabricFile> file = SnapshotDecoder(bytes, wanted).decode();
  if (!file) return fail("{}: not a usable snapshot: {}", file_name, file.error().message);
  for (std::string& warning : file->warnings) warning = fmt::format("{}: {}", file_name, warning);
  for (Snapshot& fabric : file->fabrics) {
    if (fabric.via.empty()) fabric.via = file_name;
  }
  return file;
}

}  // namespace ibx
