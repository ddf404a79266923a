#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <tuple>

#include "base/file_pieces.h"
#include "base/input.h"

namespace ibx {
namespace {

Result<std::string> read_whole(const Descriptor& file, const std::string& path, size_t limit) {
  struct stat status {};
  if (!file || fstat(file.get(), &status) < 0) return fail_errno("cannot read " + path);
  std::string content;
  std::array<char, 65536> chunk;  // NOLINT(cppcoreguidelines-pro-type-member-init): read() fills it
  while (std::max(content.size(), static_cast<size_t>(status.st_size)) <= limit) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()));
    if (got < 0) return fail_errno("cannot read " + path);
    if (got == 0) return content;
    content.append(chunk.data(), static_cast<size_t>(got));
  }
  if (limit % mebibyte == 0) return fail("{} is larger than the limit of {} MiB", path, limit / mebibyte);
  return fail("{} is larger than the limit of {} bytes", path, limit);
}

Result<> write_whole(int fd, const NextPiece& next, const std::string& path) {
  for (std::string_view content = next(); !content.empty();) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(fd, content.data(), content.size()));
    if (written < 0) return fail_errno("cannot write " + path);
    content.remove_prefix(static_cast<size_t>(written));
    if (content.empty()) content = next();
  }
  return {};
}

// Blocks SIGINT and the other signals that end a process, so that no temporary file is left behind.
class SignalsDeferred {
 public:
  SignalsDeferred() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&deferred, signal);
    sigprocmask(SIG_BLOCK, &deferred, &before_);
  }
  SignalsDeferred(const SignalsDeferred&) = delete;
  SignalsDeferred& operator=(const SignalsDeferred&) = delete;
  ~SignalsDeferred() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

Result<> write_then_rename(const std::string& path, const NextPiece& next, mode_t mode) {
  const SignalsDeferred deferred;
  std::string temporary = path + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return fail_errno("cannot write " + path);
  // Keeps the owner, so that a service can still read its file after root has replaced it. Only root may change an
  // owner, so a failure is ignored.
  if (struct stat old{}; stat(path.c_str(), &old) == 0) std::ignore = fchown(file.get(), old.st_uid, old.st_gid);
  Result<> result = write_whole(file.get(), next, path);
  if (result &&
      (fchmod(file.get(), mode) < 0 || fsync(file.get()) < 0 || rename(temporary.c_str(), path.c_str()) < 0)) {
    result = fail_errno("cannot write " + path);
  }
  if (!result) unlink(temporary.c_str());
  return result;
}

mode_t mode_under_umask() {
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

// Unlike realpath(), this works where the last link dangles.
std::string end_of_links(std::filesystem::path path) {
  constexpr int most_links = 40;  // as in the kernel
  for (int links = 0; links < most_links; ++links) {
    std::error_code not_a_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return names;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

Result<> make_folders(const std::string& folder) {
  for (size_t end = 0; end != std::string::npos;) {
    end = folder.find('/', end + 1);
    const std::string part = folder.substr(0, end);
    if (!path_exists(part) && mkdir(part.c_str(), 0755) != 0 && errno != EEXIST)
      return fail_errno("cannot make " + part);
  }
  return {};
}

Result<std::string> read_file(const std::string& path, size_t limit) {
  return read_whole(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), path, limit);
}

std::string name_of_input(const std::string& path) { return path == "-" ? "standard input" : path; }

Result<std::string> read_input(const std::string& path, size_t limit) {
  if (path != "-") return read_file(path, limit);
  static bool was_read = false;
  if (std::exchange(was_read, true)) return usage_error("'-' is given twice, and standard input holds only one file");
  return read_whole(Descriptor(dup(STDIN_FILENO)), name_of_input(path), limit);
}

Result<> replace_file(const std::string& path, std::string_view content, std::optional<mode_t> exact_mode) {
  return replace_file_in_pieces(
      path, [&content] { return std::exchange(content, {}); }, exact_mode);
}

Result<> replace_file_in_pieces(const std::string& path, const NextPiece& next, std::optional<mode_t> exact_mode) {
  struct stat existing {};
  if (stat(path.c_str(), &existing) < 0) {
    // Such as a loop of links, or a link that the kernel refuses to follow. end_of_links() must not get round that.
    if (errno != ENOENT) return fail_errno("cannot write " + path);
    return write_then_rename(end_of_links(path), next, exact_mode ? *exact_mode : mode_under_umask());
  }
  if (!S_ISREG(existing.st_mode)) {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!device) return fail_errno("cannot write " + path);
    return write_whole(device.get(), next, path);
  }
  std::array<char, PATH_MAX> target{};
  if (realpath(path.c_str(), target.data()) == nullptr) return fail_errno("cannot write " + path);
  return write_then_rename(target.data(), next, existing.st_mode & ACCESSPERMS);
}

bool holds_data(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

std::optional<mode_t> permissions_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional<mode_t>(status.st_mode & ACCESSPERMS) : std::nullopt;
}

Result<std::string> read_beginning(const std::string& path, size_t size) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content(size, '\0');
  const ssize_t got = file ? TEMP_FAILURE_RETRY(read(file.get(), content.data(), size)) : -1;
  if (got < 0) return fail_errno("cannot read " + path);
  content.resize(static_cast<size_t>(got));
  return content;
}

Result<std::string> keep_copy_of(const std::string& path, size_t limit) {
  std::string copy = path + ".bak";
  for (unsigned number = 2; path_exists(copy); ++number) copy = fmt::format("{}.bak.{}", path, number);
  const std::string content = IBX_TRY(read_file(path, limit));
  IBX_TRY(replace_file(copy, content, permissions_of(path)));
  return copy;
}

}  // namespace ibx
