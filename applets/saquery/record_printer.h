#pragma once

#include <set>

#include "applets/saquery/query_plan.h"
#include "base/json_writer.h"
#include "sa/reply.h"

namespace ibx::applets::saquery {

// The records of one reply, each cut or zero-padded to its type's size.
class RecordTable {
 public:
  RecordTable() = default;
  RecordTable(const RecordSlices& slices, size_t record_size);

  [[nodiscard]] std::vector<Bytes> records() const;

 private:
  std::vector<uint8_t> bytes_;
  size_t record_size_ = 1;
};

// Shows what one fabric answered. `tables` has one for each of the plan's queries.
class RecordPrinter {
 public:
  RecordPrinter(const QueryPlan& plan, std::span<const RecordTable> tables, const NodeNameMap& names, Keys keys);

  // Why a name finds no record, with the names that are near it.
  [[nodiscard]] const std::optional<Error>& miss() const { return miss_; }

  void print(Output& out) const;
  // The members "query" and "records" of the open object.
  void write(JsonWriter& json) const;

 private:
  [[nodiscard]] bool is_wanted(Bytes record) const;
  [[nodiscard]] std::vector<Bytes> wanted_records() const;
  [[nodiscard]] std::string name_of_node(Bytes node_record) const;
  [[nodiscard]] std::optional<std::string> name_of_member(Bytes member_record) const;
  void print_record(Output& out, Bytes record) const;

  const QueryPlan& plan_;
  std::span<const RecordTable> tables_;
  Presentation how_;
  std::unordered_map<Guid, Bytes> nodes_by_port_;  // for multicast members
  std::set<Guid> named_nodes_;
  std::optional<Error> miss_;
};

}  // namespace ibx::applets::saquery
