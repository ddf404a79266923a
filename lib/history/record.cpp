#include "history/record.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "formats/snapshot/snapshot_file.h"
#include "history/record_format.h"
#include "model/baseline.h"

namespace ibx::history {
namespace {

bool touches(Period window, std::optional<WallTime> began, std::optional<WallTime> ended) {
  return began.value_or(WallTime::min()) < window.until && ended.value_or(WallTime::max()) >= window.since;
}

bool has_writer(const std::string& folder) {
  const Descriptor file(open(heartbeat_path(folder).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock {};
  lock.l_type = F_RDLCK;
  return file && fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

// The time since the last sweep, if the next is overdue.
std::optional<Unwatched> unwatched_now(const std::string& folder, const Heartbeat& heartbeat) {
  const bool is_running = has_writer(folder);
  if ((is_running || !heartbeat.is_lasting) && wall_clock() <= heartbeat.time + heartbeat.patience) return std::nullopt;
  return Unwatched{heartbeat.time, std::nullopt,
                   std::string(is_running ? "the exporter runs, and records no sweep" : not_running)};
}

}  // namespace

Result<std::vector<std::string>> list_records(const std::string& state_folder) {
  const std::string all = history_folder(state_folder);
  if (access(all.c_str(), R_OK | X_OK) != 0 && errno != ENOENT && errno != ENOTDIR) {
    return fail_errno("cannot read " + all);
  }
  std::vector<std::string> folders;
  for (const std::string& name : list_folder(all)) {
    const std::string folder = all + "/" + name;
    if (!parse_guid(name)) continue;
    if (access(folder.c_str(), R_OK | X_OK) != 0) return fail_errno("cannot read " + folder);
    folders.push_back(folder);
  }
  return folders;
}

Result<Snapshot> read_remembered(const std::string& folder, const Parts& wanted) {
  const std::string path = memory_path(folder);
  const std::string bytes = IBX_TRY(read_file(path, max_snapshot_file_size));
  FabricFile file = IBX_TRY(decode_snapshots(bytes, path, wanted));
  return std::move(file.fabrics.front());
}

Result<std::optional<std::string>> find_record(const std::string& state_folder, const Graph& graph) {
  std::optional<std::string> best;
  size_t most_shared = 0;
  for (const std::string& folder : IBX_TRY(list_records(state_folder))) {
    // A folder is named after one of its switches.
    if (graph.find(parse_guid(folder.substr(folder.rfind('/') + 1)).value_or(Guid{}))) return folder;
    const Result<Snapshot> remembered = read_remembered(folder);
    const size_t shared = remembered ? shared_switches(graph, remembered->graph()) : 0;
    if (shared <= most_shared) continue;
    most_shared = shared;
    best = folder;
  }
  return best;
}

Result<Record> Record::read(const std::string& folder, Period window, Wanted wanted) {
  Record record;
  // It is read first, so that it cannot vouch for events that were written after their file was read.
  std::optional<Heartbeat> heartbeat = read_heartbeat(folder);
  if (!heartbeat) heartbeat = read_heartbeat(folder);  // it is written in place, so the first reading may be torn
  record.via_ = heartbeat ? heartbeat->via : folder.substr(folder.rfind('/') + 1);
  const std::vector<Segment> segments = segments_in(folder);
  const auto begins = segments.empty() ? std::nullopt : std::optional(segments.front().begins);
  if (!begins || *begins > window.since)
    record.unwatched_.push_back({{}, begins, "the record does not reach back so far"});
  for (size_t i = 0; i < segments.size(); ++i) {
    if (i + 1 < segments.size() && segments[i + 1].begins < window.since) continue;
    IBX_TRY(record.index(segments[i].path, window, wanted));
  }
  if (!segments.empty()) {
    const auto last = unwatched_now(folder, heartbeat.value_or(Heartbeat{segments.back().begins}));
    if (last && touches(window, last->began, last->ended)) record.unwatched_.push_back(*last);
  }

  // An event is written again when it changes, and its last line counts.
  std::vector<Entry>& entries = record.entries_;
  const auto identity = [](const Entry& entry) { return std::pair(entry.began, entry.number); };
  std::ranges::stable_sort(entries, {}, identity);
  for (size_t i = 1; i < entries.size(); ++i)
    entries[i - 1].is_wanted &= identity(entries[i - 1]) != identity(entries[i]);
  std::erase_if(entries, [](const Entry& entry) { return !entry.is_wanted; });
  return record;
}

Result<> Record::index(const std::string& path, Period window, Wanted wanted) {
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const Result<std::string> bytes = read_file(path, max_segment_size);
  if (!bytes && !path_exists(path)) return {};  // the exporter has just made room
  if (!bytes) return Failed(bytes.error());
  const auto file = static_cast<uint32_t>(files_.size());
  files_.push_back({path, std::move(descriptor)});
  // A last line with no newline is being written, or was cut short by a crash.
  std::string_view rest = *bytes;
  for (uint32_t number = 1; const auto line = take_line(rest); ++number) {
    FieldReader fields(*line);
    if (fields.type() == event_type) {
      const EventHead head = read_event_head(fields);
      const bool is_wanted = (head.has_falls || !head.ended || wanted == Wanted::all) &&
                             touches(window, head.began_after.value_or(head.began - Duration(1)), head.ended);
      const auto offset = static_cast<uint32_t>(line->data() - bytes->data());
      if (fields.ok()) {
        entries_.push_back(
            {head.began, head.number, file, number, offset, static_cast<uint32_t>(line->size()), is_wanted});
      }
    } else if (fields.type() == unwatched_type) {
      Unwatched gap = read_unwatched(fields);
      if (fields.ok() && touches(window, gap.began, gap.ended)) unwatched_.push_back(std::move(gap));
    } else if (fields.type() == record_type && fields.number() > record_version && fields.ok()) {
      return fail("{} was written by a later version of ibx", path);
    }
    if (!fields.ok()) note_damage(file, number);
  }
  return {};
}

void Record::note_damage(size_t file, size_t line) {
  if (files_[file].damaged++ == 0) files_[file].first_damaged = line;
}

void Record::for_each(const std::function<void(Event)>& visit) {
  std::string line;
  for (Entry& entry : entries_) {
    if (!entry.is_wanted) continue;
    line.resize(entry.size);
    const ssize_t got = pread(files_[entry.file].descriptor.get(), line.data(), line.size(), entry.offset);
    FieldReader fields(std::string_view(line).substr(0, static_cast<size_t>(std::max<ssize_t>(got, 0))));
    Event event = read_event(fields);
    entry.is_wanted = fields.ok();
    if (entry.is_wanted) {
      visit(std::move(event));
    } else {
      note_damage(entry.file, entry.line);
    }
  }
}

std::vector<std::string> Record::warnings() const {
  std::vector<std::string> all;
  for (const File& file : files_) {
    if (file.damaged == 0) continue;
    all.push_back(fmt::format("{}:{}: passed over {} that cannot be read, so events may be missing", file.path,
                              file.first_damaged, count_of(file.damaged, "line")));
  }
  return all;
}

}  // namespace ibx::history
