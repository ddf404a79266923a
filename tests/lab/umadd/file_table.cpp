#include "file_table.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "guest.h"

namespace umadd {
namespace {

// The rest of the line of a /proc file that begins with `key`.
std::string proc_field(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; getline(file, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return {};
}

// All eventfds share one inode, and a socket has its own.
std::string identity_of(Descriptor descriptor) {
  const std::string facts = fmt::format("/proc/{}/fdinfo/{}", descriptor.process, descriptor.fd);
  return proc_field(facts, "ino:") + proc_field(facts, "eventfd-id:");
}

}  // namespace

pid_t FileTable::process_of(pid_t thread) {
  if (const auto known = process_of_.find(thread); known != process_of_.end()) return known->second;
  const std::string group = proc_field(fmt::format("/proc/{}/status", thread), "Tgid:");
  const pid_t process = group.empty() ? thread : std::stoi(group);
  const int exited = open_pidfd(process);
  if (exited < 0) return process;
  loop_.watch(exited, [this, exited, process, thread] {
    for (int fd = first_device_fd; fd <= last_device_fd; ++fd) release({process, fd});
    process_of_.erase(thread);
    close(exited);
  });
  return process_of_[thread] = process;
}

void FileTable::add(Descriptor descriptor, std::shared_ptr<DeviceFile> file) {
  release(descriptor);  // one that exec closed, unseen by us
  mads_.attach(*file);
  if (file->socket) {
    loop_.watch(file->socket->driver_end(), [this, watched = std::weak_ptr(file)] {
      if (const auto still_open = watched.lock()) mads_.send_written(*still_open);
    });
  }
  files_[descriptor] = std::move(file);
}

DeviceFile* FileTable::find(Descriptor descriptor) {
  if (const auto found = files_.find(descriptor); found != files_.end()) return found->second.get();
  for (const auto& [held, file] : files_) {
    if (held.fd == descriptor.fd) note_if_inherited(descriptor, file);
  }
  const auto inherited = files_.find(descriptor);
  return inherited == files_.end() ? nullptr : inherited->second.get();
}

void FileTable::release(Descriptor descriptor) {
  const auto entry = files_.extract(descriptor);
  if (!entry) return;
  const std::shared_ptr<DeviceFile>& file = entry.mapped();
  for (const auto& folder : std::filesystem::directory_iterator("/proc")) {
    const auto other = static_cast<pid_t>(strtol(folder.path().filename().c_str(), nullptr, 10));
    if (other > 0 && other != descriptor.process && other != getpid()) note_if_inherited({other, descriptor.fd}, file);
  }
  if (file.use_count() > 1) return;
  mads_.detach(*file);
  file->log_tally(tally_log_);
}

// The filter does not see fork, so a child's copy is found by what it refers to.
void FileTable::note_if_inherited(Descriptor descriptor, const std::shared_ptr<DeviceFile>& file) {
  if (identity_of(descriptor) != identity_of({getpid(), file->descriptor()})) return;
  files_[{process_of(descriptor.process), descriptor.fd}] = file;
}

}  // namespace umadd
