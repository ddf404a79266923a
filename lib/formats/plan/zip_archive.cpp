#include "formats/plan/zip_archive.h"

#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "base/file.h"
#include "base/text.h"

namespace ibx {

// What minizip takes for a file.
struct ZipArchive::MemoryFile {
  std::string_view bytes;
  size_t at = 0;

  static MemoryFile& of(voidpf stream) { return *static_cast<MemoryFile*>(stream); }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](voidpf opaque, const void*, int) { return opaque; };
    table.zread_file = [](voidpf, voidpf stream, void* into, uLong size) -> uLong {
      MemoryFile& file = of(stream);
      const size_t count = file.bytes.copy(static_cast<char*>(into), size, file.at);
      file.at += count;
      return count;
    };
    table.ztell64_file = [](voidpf, voidpf stream) -> ZPOS64_T { return of(stream).at; };
    table.zseek64_file = [](voidpf, voidpf stream, ZPOS64_T offset, int origin) -> long {
      MemoryFile& file = of(stream);
      const size_t size = file.bytes.size();
      const size_t base = origin == ZLIB_FILEFUNC_SEEK_SET ? 0 : origin == ZLIB_FILEFUNC_SEEK_CUR ? file.at : size;
      if (offset > size - base) return -1;
      file.at = base + offset;
      return 0;
    };
    table.zclose_file = [](voidpf, voidpf) { return 0; };
    table.zerror_file = [](voidpf, voidpf) { return 0; };
    return table;
  }
};

namespace {

Failed damaged_archive() { return fail("it is cut off or damaged"); }

}  // namespace

struct ZipArchive::State {
  MemoryFile file;
  size_t limit, unpacked = 0;
  unzFile zip = nullptr;
  std::unordered_map<std::string, ZPOS64_T> members;  // minizip's own search reads the whole directory each time
};

ZipArchive::ZipArchive(std::string_view bytes, size_t limit) : state_(std::make_unique<State>(State{{bytes}, limit})) {
  zlib_filefunc64_def functions = state_->file.functions();
  unzFile zip = state_->zip = unzOpen2_64("", &functions);
  if (zip == nullptr) return;
  for (int status = unzGoToFirstFile(zip); status == UNZ_OK; status = unzGoToNextFile(zip)) {
    std::array<char, 256> name{};
    if (unzGetCurrentFileInfo64(zip, nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr, 0) != UNZ_OK) break;
    std::ranges::replace(name, '\\', '/');  // as some Windows programs write
    state_->members.try_emplace(to_lower(name.data()), unzGetOffset64(zip));
  }
}

ZipArchive::~ZipArchive() {
  if (state_->zip != nullptr) unzClose(state_->zip);
}

Result<std::optional<std::string>> ZipArchive::unpack(const std::string& name) {
  unzFile zip = state_->zip;
  if (zip == nullptr) return damaged_archive();
  const auto member = state_->members.find(to_lower(name));
  if (member == state_->members.end()) return std::nullopt;
  unz_file_info64 info{};
  if (unzSetOffset64(zip, member->second) != UNZ_OK ||
      unzGetCurrentFileInfo64(zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    return damaged_archive();
  }
  if (info.uncompressed_size > state_->limit - state_->unpacked) {
    return fail("it is too large: the limit is {} MiB unpacked", state_->limit / mebibyte);
  }
  state_->unpacked += info.uncompressed_size;
  // minizip stops at the stated size, and closing verifies the checksum.
  std::string content(info.uncompressed_size, '\0');
  if (unzOpenCurrentFile(zip) != UNZ_OK) return damaged_archive();
  const int got = unzReadCurrentFile(zip, content.data(), static_cast<unsigned>(content.size()));
  if (unzCloseCurrentFile(zip) != UNZ_OK || got != static_cast<int>(content.size())) return damaged_archive();
  return content;
}

}  // namespace ibx
