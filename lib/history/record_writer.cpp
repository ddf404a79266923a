#include "history/record_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "formats/snapshot/snapshot_file.h"

namespace ibx::history {
namespace {

// History goes in steps of one segment, and a reader holds one in memory.
constexpr size_t segments_of_a_full_record = 16, largest_segment = 4 * mebibyte;
constexpr size_t most_waiting = 16 * mebibyte;

size_t size_of_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? static_cast<size_t>(status.st_size) : 0;
}

}  // namespace

Result<RecordWriter> RecordWriter::open(const std::string& folder, size_t limit) {
  IBX_TRY(make_folders(folder));
  const std::string path = heartbeat_path(folder);
  Descriptor heartbeat(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, readable_by_all));
  if (!heartbeat) return fail_errno("cannot write " + path);
  struct flock lock {};
  lock.l_type = F_WRLCK;
  if (fcntl(heartbeat.get(), F_OFD_SETLK, &lock) != 0) {
    return errno == EAGAIN ? fail("another exporter writes to {}", folder) : fail_errno("cannot lock " + path);
  }
  // What replace_file() leaves behind when its process is killed.
  for (const std::string& name : list_folder(folder)) {
    const std::string file = folder + "/" + name;
    if (file.starts_with(memory_path(folder) + ".") ||
        (name.starts_with("events-") && name.find('.') != std::string::npos)) {
      unlink(file.c_str());
    }
  }
  RecordWriter writer(folder, limit, std::move(heartbeat));
  IBX_TRY(writer.resume_last_segment());
  return writer;
}

size_t RecordWriter::segment_limit() const { return std::min(limit_ / segments_of_a_full_record, largest_segment); }

bool RecordWriter::is_overwhelmed() const { return waiting_.size() > most_waiting; }

Result<> RecordWriter::resume_last_segment() {
  const std::vector<Segment> segments = segments_in(folder_);
  if (segments.empty()) return {};
  segment_ = segments.back();
  const std::string bytes = IBX_TRY(read_file(segment_.path, max_segment_size));
  file_ = Descriptor(::open(segment_.path.c_str(), O_WRONLY | O_CLOEXEC));
  // A crash may have cut the last line short.
  size_ = bytes.rfind('\n') + 1;
  if (!file_ || (size_ != bytes.size() && ftruncate(file_.get(), static_cast<off_t>(size_)) != 0)) {
    return fail_errno("cannot write " + segment_.path);
  }
  make_room(0);
  return {};
}

Result<> RecordWriter::begin_segment(WallTime now, std::span<const std::string> open_events) {
  std::string opening = FieldWriter(record_type).number(record_version).line();
  // Those that do not fit are written again when they end.
  for (const std::string& line : open_events) opening += opening.size() + line.size() < limit_ / 4 ? line : "";
  // The names keep their order even if the clock is put back.
  const Segment next = segment_at(folder_, std::max(now, segment_.begins + std::chrono::milliseconds(1)));
  make_room(opening.size());
  IBX_TRY(replace_file(next.path, opening, readable_by_all));
  Descriptor file(::open(next.path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) return fail_errno("cannot write " + next.path);
  file_ = std::move(file);
  segment_ = next;
  size_ = opening_size_ = opening.size();
  return {};
}

Result<> RecordWriter::append(std::string_view lines) {
  make_room(lines.size());
  for (size_t done = 0; done < lines.size();) {
    const ssize_t written = TEMP_FAILURE_RETRY(
        pwrite(file_.get(), lines.data() + done, lines.size() - done, static_cast<off_t>(size_ + done)));
    // The next try writes the same bytes to the same place.
    if (written < 0) return fail_errno("cannot write " + segment_.path);
    done += static_cast<size_t>(written);
  }
  if (fdatasync(file_.get()) != 0) return fail_errno("cannot write " + segment_.path);
  size_ += lines.size();
  return {};
}

Result<> RecordWriter::flush(WallTime now, const std::function<std::vector<std::string>()>& open_events) {
  if (!file_) IBX_TRY(begin_segment(now, {}));
  while (!waiting_.empty()) {
    if (size_ - opening_size_ >= segment_limit()) IBX_TRY(begin_segment(now, open_events()));
    const size_t room = segment_limit() - (size_ - opening_size_);
    const size_t part = waiting_.find('\n', std::min(room, waiting_.size() - 1)) + 1;
    IBX_TRY(append(std::string_view(waiting_).substr(0, part)));
    waiting_.erase(0, part);
  }
  waiting_.shrink_to_fit();
  return {};
}

// Deletes the oldest segments of any fabric, but never the one that is being written.
void RecordWriter::make_room(size_t more) const {
  const std::string all = folder_.substr(0, folder_.rfind('/'));
  size_t total = more;
  std::vector<Segment> closed;
  for (const std::string& fabric : list_folder(all)) {
    const std::string folder = all + "/" + fabric;
    for (const std::string& name : list_folder(folder)) total += size_of_file(fmt::format("{}/{}", folder, name));
    const std::vector<Segment> segments = segments_in(folder);
    if (!segments.empty()) closed.insert(closed.end(), segments.begin(), segments.end() - 1);
  }
  std::ranges::sort(closed, {}, &Segment::begins);
  for (const Segment& oldest : closed) {
    if (total <= limit_) return;
    const size_t size = size_of_file(oldest.path);
    if (unlink(oldest.path.c_str()) == 0) total -= size;
  }
}

Result<> RecordWriter::save(const Snapshot& remembered) {
  const std::string bytes = IBX_TRY(encode_snapshots({&remembered, 1}));
  make_room(bytes.size());
  return replace_file(memory_path(folder_), bytes, readable_by_all);
}

Result<> RecordWriter::beat(const Heartbeat& heartbeat) {
  const std::string line = line_of(heartbeat);
  if (pwrite(heartbeat_.get(), line.data(), line.size(), 0) < 0) {
    return fail_errno("cannot write " + heartbeat_path(folder_));
  }
  struct stat status {};
  if (fstat(heartbeat_.get(), &status) == 0 && status.st_nlink == 0) return fail("{} has been deleted", folder_);
  return {};
}

}  // namespace ibx::history
