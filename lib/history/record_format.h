// The files of one fabric's record, as docs/dev/formats.md describes them.
#pragma once

#include "base/file.h"
#include "history/event.h"
#include "history/fields.h"

namespace ibx::history {

inline constexpr std::string_view record_type = "ibx-history", event_type = "event", unwatched_type = "unwatched";
inline constexpr uint64_t record_version = 1;
// The writer begins a new file long before this.
inline constexpr size_t max_segment_size = 256 * mebibyte;
inline constexpr std::string_view not_running = "no exporter was reading the fabric";

// The folder that has one folder for each fabric.
inline std::string history_folder(const std::string& state_folder) { return state_folder + "/history"; }
inline std::string heartbeat_path(const std::string& folder) { return folder + "/heartbeat"; }
inline std::string memory_path(const std::string& folder) { return folder + "/fabric.ibx"; }

// One file of events. It begins with those that were open then, so that older files can be deleted.
struct Segment {
  std::string path;
  WallTime begins;
};
Segment segment_at(const std::string& folder, WallTime begins);
// Oldest first.
std::vector<Segment> segments_in(const std::string& folder);

// The last sweep that was recorded.
struct Heartbeat {
  WallTime time;
  Duration patience{};     // when the next one is overdue
  bool is_lasting = true;  // its writer keeps the lock between sweeps
  std::string via;
};
std::string line_of(const Heartbeat& heartbeat);
std::optional<Heartbeat> read_heartbeat(const std::string& folder);

// The first fields of an event's line, by which a reader can pass over it.
struct EventHead {
  WallTime began;
  uint32_t number = 0;
  std::optional<WallTime> began_after, ended;
  bool has_falls = false;
};
std::string line_of(const Event& event);
EventHead read_event_head(FieldReader& fields);
Event read_event(FieldReader& fields);

std::string line_of(const Unwatched& unwatched);
Unwatched read_unwatched(FieldReader& fields);

}  // namespace ibx::history
