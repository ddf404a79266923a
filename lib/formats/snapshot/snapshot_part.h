// What the parts of a snapshot file are written and read with. A new part is one file that defines a StoredPart, and
// its entry in snapshot_file.cpp.
#pragma once

#include <set>

#include "formats/byte_stream.h"
#include "model/snapshot.h"

namespace ibx::snapshot_format {

class PartWriter : public ByteWriter {
 public:
  void put_count(size_t count) { put(static_cast<uint32_t>(count)); }
  void put_name(std::string_view name);
  void put_text(std::string_view text);
  void put_duration(Duration duration) { put(duration.count()); }
  void put_time(WallTime time) { put_duration(time.time_since_epoch()); }
  void put_port(PortRef port);
  void put_route(const Route& route);
  void put_failures(std::span<const Failure> failures);

  // Says whether the value follows.
  template <typename T>
  bool put_presence(const std::optional<T>& value) {
    put(value.has_value());
    return value.has_value();
  }
};

// Remembers the first fault, and from then on returns zeros and empty lists. So a part can be read without a check
// after each value. Only check ok() before using a value as an index.
class PartReader : public ByteReader {
 public:
  // `memory_left` is shared by all parts of a file.
  PartReader(std::string_view bytes, size_t& memory_left) : ByteReader(bytes), memory_left_(memory_left) {}

  // Gives `holds`. `otherwise` says what is wrong: "a cable has one end".
  bool require(bool holds, std::string_view otherwise);
  [[nodiscard]] bool ok() const { return !ran_out() && fault_.empty(); }
  [[nodiscard]] std::optional<std::string_view> fault() const;
  // For what a newer minor version may have added: "the counter 'X'".
  void note_unknown(std::string what);
  [[nodiscard]] const std::set<std::string>& unknowns() const { return unknowns_; }

  // To be called before taking so much memory.
  bool afford(size_t bytes);
  // Of a list whose items take at least a byte in the file, and `memory_each` once read.
  size_t get_count(size_t memory_each);
  bool get_flag();
  std::string get_name();
  std::string get_text();
  Duration get_duration();
  WallTime get_time() { return WallTime(get_duration()); }
  // One that the graph has, if ok().
  PortRef get_port(const Graph& graph);
  bool require_port(const Graph& graph, PortRef port);
  Route get_route();
  std::vector<Failure> get_failures(const Graph& graph, Failure::Step step);

 private:
  Failure get_failure(const Graph& graph, Failure::Step step);

  size_t& memory_left_;
  std::string fault_;
  std::set<std::string> unknowns_;
};

struct StoredPart {
  std::string_view name;
  bool (*is_wanted)(const Parts& parts);
  // It writes nothing if the snapshot lacks this part.
  void (*write)(PartWriter& out, const Snapshot& snapshot);
  // The snapshot has its topology by then.
  void (*read)(PartReader& in, Snapshot& snapshot);
};

extern const StoredPart topology_part, counters_part, managers_part, partitions_part, tables_part, hardware_part,
    security_part, groups_part;

void put_pkey_tables(PartWriter& out, std::span<const PKeyTable> tables);
std::vector<PKeyTable> get_pkey_tables(PartReader& in, const Graph& graph);

// The enumerator to which `name_of` gives this name. It must give an empty one to any other number.
template <typename Enum, typename NameOf>
std::optional<Enum> enumerator_named(std::string_view name, const NameOf& name_of) {
  for (uint8_t number = 0; !name_of(Enum{number}).empty(); ++number) {
    if (name_of(Enum{number}) == name) return Enum{number};
  }
  return std::nullopt;
}

}  // namespace ibx::snapshot_format
