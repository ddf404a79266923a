#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace ibx {

inline constexpr size_t mebibyte = size_t{1} << 20;

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

bool path_exists(const std::string& path);
// The names in a folder, sorted; none if it cannot be read.
std::vector<std::string> list_folder(const std::string& path);
// Creates the folder and any missing parents. Only the owner may write to the new ones.
Result<> make_folders(const std::string& folder);

// The bytes of a file or pipe, refused once they pass `limit`.
Result<std::string> read_file(const std::string& path, size_t limit);
// Only the first `size` bytes of a regular file.
Result<std::string> read_beginning(const std::string& path, size_t size);

// Writes beside `path` and renames, so that readers see the old file or the whole new one.
// A symbolic link is followed, even to a file that is not there yet; a device or pipe is written in place.
// A file keeps its permissions. A new one gets `exact_mode`, or else what the umask allows.
Result<> replace_file(const std::string& path, std::string_view content, std::optional<mode_t> exact_mode = {});
// Whether replace_file() would destroy anything.
bool holds_data(const std::string& path);
// None if there is no such file.
std::optional<mode_t> permissions_of(const std::string& path);
// Copies a file to PATH.bak, or else to the first of PATH.bak.2, PATH.bak.3... that is free, and gives that name.
Result<std::string> keep_copy_of(const std::string& path, size_t limit);

}  // namespace ibx
