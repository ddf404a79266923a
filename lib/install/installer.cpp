#include "install/installer.h"

#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <functional>

#include "base/file.h"
#include "base/text.h"

namespace ibx {
namespace {

constexpr const char* binary_name = "ibx";
constexpr size_t largest_binary = 1024 * mebibyte;  // room for a sanitised build with debug information
constexpr mode_t executable_mode = 0755;

// Every ibx that can install itself holds this text, by which later versions know it. Never change it.
constexpr std::string_view binary_signature = "This is ibx, and ibx install may replace it. 6f1c52e0";

using FileStatus = struct stat;

std::optional<FileStatus> status_of_name(const std::string& path) {
  FileStatus status{};
  if (lstat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

bool is_symlink_to_sibling(const std::string& path) {
  std::array<char, 8> target{};
  return readlink(path.c_str(), target.data(), target.size() - 1) > 0 && std::string_view(target.data()) == binary_name;
}

bool is_hard_link(const std::string& path, const std::string& other) {
  const auto first = status_of_name(path);
  const auto second = status_of_name(other);
  return first && second && first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

bool leads_to_some_ibx(const std::string& path) {
  FileStatus status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const auto content = read_file(path, largest_binary);
  return content && content->starts_with("\177ELF") && content->find(binary_signature) != std::string::npos;
}

// A symbolic link is not enough, since what it leads to may be outside the image that is being built.
bool is_runnable_copy(const std::string& path, const std::string& content) {
  const auto status = status_of_name(path);
  if (!status || !S_ISREG(status->st_mode) || (status->st_mode & S_IXUSR) == 0) return false;
  return read_file(path, largest_binary).value_or("") == content;
}

bool is_folder(const std::string& path) {
  const auto status = status_of_name(path);
  return status && S_ISDIR(status->st_mode);
}

// Whether the path holds some other program. A hard link to the folder's binary is not read, since the binary is
// checked itself.
bool is_foreign(const std::string& path, const std::string& binary) {
  if (!status_of_name(path) || is_symlink_to_sibling(path)) return false;
  return (path == binary || !is_hard_link(path, binary)) && !leads_to_some_ibx(path);
}

// The binary's path comes first.
Result<> check_replaceable(const std::vector<std::string>& paths, bool force) {
  std::vector<std::string> foreign;
  for (const std::string& path : paths) {
    if (is_folder(path)) return fail("{} is a folder; move it away first", path);
    if (!force && is_foreign(path, paths.front())) foreign.push_back(path);
  }
  if (foreign.empty()) return {};
  return fail("nothing was installed, because other programs are in the way: {}; choose another folder, or use --force",
              join(foreign, ", "));
}

// `make` creates a draft, which then takes the place of whatever has the name. A link there is not followed.
Result<> put_in_place(const std::string& path, const std::function<Result<>(const std::string&)>& make) {
  const std::string draft = fmt::format("{}.new{}", path, getpid());
  IBX_TRY(make(draft));
  if (rename(draft.c_str(), path.c_str()) == 0) return {};
  Failed failure = fail_errno("cannot replace " + path);
  unlink(draft.c_str());
  return failure;
}

Result<InstalledFile> place_binary(const std::string& path, const std::string& content) {
  if (is_runnable_copy(path, content)) return InstalledFile{path, InstalledFile::Outcome::kept};
  IBX_TRY(put_in_place(path, [&](const std::string& draft) { return replace_file(draft, content, executable_mode); }));
  return InstalledFile{path, InstalledFile::Outcome::made};
}

Result<InstalledFile> place_link(const std::string& path, const std::string& binary, bool hard) {
  if (hard ? is_hard_link(path, binary) : is_symlink_to_sibling(path))
    return InstalledFile{path, InstalledFile::Outcome::kept};
  IBX_TRY(put_in_place(path, [&](const std::string& draft) -> Result<> {
    const int status = hard ? link(binary.c_str(), draft.c_str()) : symlink(binary_name, draft.c_str());
    if (status != 0) return fail_errno("cannot make the link " + path);
    return {};
  }));
  return InstalledFile{path, InstalledFile::Outcome::made};
}

}  // namespace

Result<std::vector<InstalledFile>> install_binary(const Installation& wanted) {
  if (wanted.folder.empty()) return usage_error("the folder's name is empty");
  const std::string content = IBX_TRY(read_file(wanted.binary, largest_binary));
  const std::string prefix = wanted.folder.ends_with('/') ? wanted.folder : wanted.folder + "/";
  std::vector<std::string> paths{prefix + binary_name};
  for (const std::string& name : wanted.links) paths.push_back(prefix + name);

  IBX_TRY(check_replaceable(paths, wanted.force));
  std::vector<InstalledFile> left;
  for (const std::string& name : wanted.optional_links) {
    const std::string path = prefix + name;
    if (is_folder(path) || (!wanted.force && is_foreign(path, paths.front()))) {
      left.push_back({path, InstalledFile::Outcome::left_foreign});
    } else {
      paths.push_back(path);
    }
  }
  IBX_TRY(make_folders(wanted.folder));
  if (access((prefix + ".").c_str(), X_OK) != 0) return fail_errno("cannot install into " + wanted.folder);
  std::vector<InstalledFile> installed;
  for (const std::string& path : paths) {
    auto placed = installed.empty() ? place_binary(path, content) : place_link(path, paths.front(), wanted.hard);
    installed.push_back(IBX_TRY(std::move(placed)));
  }
  installed.insert(installed.end(), left.begin(), left.end());
  return installed;
}

std::string running_binary() { return reinterpret_cast<const char*>(getauxval(AT_EXECFN)); }

}  // namespace ibx
