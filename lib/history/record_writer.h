// The one writer of a fabric's record.
#pragma once

#include "base/file.h"
#include "history/record_format.h"
#include "model/snapshot.h"

namespace ibx::history {

class RecordWriter {
 public:
  // Makes the folder, and takes its lock for as long as this lives. `limit` is for the records of all fabrics.
  static Result<RecordWriter> open(const std::string& folder, size_t limit);

  // Lines wait in memory until a flush() succeeds, so a disk that is full for a while loses nothing.
  void add(const std::string& line) { waiting_ += line; }
  // So much waits that it should be given up.
  [[nodiscard]] bool is_overwhelmed() const;
  // A new file begins at `now`, with what `open_events` gives.
  Result<> flush(WallTime now, const std::function<std::vector<std::string>()>& open_events);
  Result<> save(const Snapshot& remembered);
  // In place, which needs no free space.
  Result<> beat(const Heartbeat& heartbeat);

 private:
  RecordWriter(std::string folder, size_t limit, Descriptor heartbeat)
      : folder_(std::move(folder)), limit_(limit), heartbeat_(std::move(heartbeat)) {}

  Result<> resume_last_segment();
  Result<> begin_segment(WallTime now, std::span<const std::string> open_events);
  Result<> append(std::string_view lines);
  void make_room(size_t more) const;
  [[nodiscard]] size_t segment_limit() const;

  std::string folder_;
  size_t limit_;
  Descriptor heartbeat_, file_;
  Segment segment_;
  size_t size_ = 0, opening_size_ = 0;  // of the segment, and of its part that repeats older ones
  std::string waiting_;
};

}  // namespace ibx::history
