// Reading what the exporter has recorded. It needs no fabric and no root, and may run while the exporter writes.
//
//   if (const auto folder = IBX_TRY(find_record(state_folder(), graph))) {
//     Record record = IBX_TRY(Record::read(*folder, {.since = wall_clock() - std::chrono::hours(24)}));
//     record.for_each([](Event event) { ... });
//   }
#pragma once

#include <functional>

#include "base/file.h"
#include "history/event.h"
#include "model/snapshot.h"

namespace ibx::history {

// The folder of each fabric that has a record.
Result<std::vector<std::string>> list_records(const std::string& state_folder);
// The folder of the one that shares most switches with this graph; none if no record shares any.
Result<std::optional<std::string>> find_record(const std::string& state_folder, const Graph& graph);
// The fabric as the exporter remembers it: with the nodes, cables and managers that have gone.
Result<Snapshot> read_remembered(const std::string& folder, const Parts& wanted = {});

// The part of one fabric's record that touches a window. It holds only where each event is, so it stays small.
class Record {
 public:
  enum class Wanted : uint8_t { all, lasting_or_with_falls };
  static Result<Record> read(const std::string& folder, Period window, Wanted wanted = Wanted::all);

  // The port by which the fabric was last watched.
  [[nodiscard]] const std::string& via() const { return via_; }
  // In order. Each touches the window, and may reach beyond it.
  [[nodiscard]] std::span<const Unwatched> unwatched() const { return unwatched_; }
  // In order of their beginnings.
  void for_each(const std::function<void(Event)>& visit);
  // "FILE:LINE: ..." for what could not be read, so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct File {
    std::string path;
    Descriptor descriptor;  // open, since the exporter may delete the file
    size_t first_damaged = 0, damaged = 0;
  };
  struct Entry {
    WallTime began;
    uint32_t number, file, line, offset, size;
    bool is_wanted;
  };

  Result<> index(const std::string& path, Period window, Wanted wanted);
  void note_damage(size_t file, size_t line);

  std::string via_;
  std::vector<File> files_;
  std::vector<Entry> entries_;
  std::vector<Unwatched> unwatched_;
};

}  // namespace ibx::history
