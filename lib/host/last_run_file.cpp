#include "host/last_run_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>

#include "base/state_folder.h"
#include "base/text.h"

namespace ibx::host {
namespace {

std::vector<std::string> folders_to_try() {
  const auto folder_in = [](const char* variable) {
    const char* const value = std::getenv(variable);
    return std::string(value != nullptr && *value == '/' ? value : "");
  };
  const std::string own = folder_in("XDG_STATE_HOME"), home = folder_in("HOME");
  std::vector<std::string> folders{state_folder() + "/host"};
  if (!own.empty() || !home.empty()) folders.push_back((own.empty() ? home + "/.local/state" : own) + "/ibx/host");
  return folders;
}

std::string file_name_for(const std::string& sysfs) {
  std::string name = own_host_name();
  std::ranges::replace(name, '/', '_');
  std::error_code absent;
  const std::string root = std::filesystem::canonical(sysfs, absent);
  if (root == "/sys") return name;
  return fmt::format("{}-{:08x}", name, crc32_z(0, reinterpret_cast<const Bytef*>(root.data()), root.size()));
}

// Only its owner can open it, so no other user can keep root from writing.
Result<Descriptor> open_lock_file(const std::string& folder, const std::string& name) {
  IBX_TRY(make_folders(folder));
  if (access(folder.c_str(), W_OK) != 0) return fail_errno("cannot write to " + folder);
  const std::string path = fmt::format("{}/{}.lock", folder, name);
  Descriptor lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock) return fail_errno("cannot open " + path);
  return lock;
}

}  // namespace

Result<LastRunFile> LastRunFile::open(const std::string& sysfs, Mode mode) {
  const std::string name = file_name_for(sysfs);
  std::vector<std::string> troubles;
  for (const std::string& folder : folders_to_try()) {
    Result<Descriptor> lock = open_lock_file(folder, name);
    if (!lock) {
      troubles.push_back(lock.error().message);
      continue;
    }
    LastRunFile file;
    file.path_ = fmt::format("{}/{}.last", folder, name);
    // On a file system with no locks, the rename still keeps the file whole.
    const bool is_busy =
        flock(lock->get(), mode == Mode::forget ? LOCK_EX : LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_busy) file.lock_ = std::move(*lock);
    if (mode == Mode::keep && path_exists(file.path_))
      file.text_ = IBX_TRY(read_file(file.path_, LastRun::max_file_size));
    return file;
  }
  return fail("{}", join(troubles, "; "));
}

Result<LastRun> LastRunFile::read() const { return text_ ? LastRun::parse(*text_, path_) : LastRun(); }

Result<> LastRunFile::write(const LastRun& run) const {
  const std::string text = run.text();
  return !lock_ || text == text_ ? Result<>() : replace_file(path_, text);
}

std::string read_boot_id() { return read_sysfs_file("/proc/sys/kernel/random/boot_id").value_or(""); }

}  // namespace ibx::host
