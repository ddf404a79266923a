#pragma once

#include "applets/saquery/filters.h"

namespace ibx::applets::saquery {

// What the one-letter options choose. All but `records` take precedence over the name of a query.
enum class Listing : uint8_t {
  records,
  class_port_info,    // -c
  sm_ports,           // -s
  groups,             // -g
  members,            // -m
  nodes,              // -N
  adapter_names,      // -D
  lids_of_name,       // -L
  first_lid_of_name,  // -l
  guids_of_name,      // -G
  name_of_lid,        // -O
  name_of_guid,       // -U
};

// An operand that stands for a LID, and is known only once the SA has been asked.
struct NamedLid {
  std::string text;
  const FieldInfo* field;
};

// What a command line wants of each fabric.
struct QueryPlan {
  Listing listing = Listing::records;
  std::vector<RecordQuery> queries;  // the first is for the records to show
  std::vector<NamedLid> unresolved;  // operands to look up and add to the first query
  std::optional<std::string> node_name;
  std::optional<uint64_t> number;  // the LID of -O or -m, or the GUID of -U
  bool has_address = false;        // it names a port, so it cannot be put to several fabrics
};

// The options that say what to ask for, and the operands.
class QueryOptions {
 public:
  void declare(CommandLine& line);
  [[nodiscard]] Result<QueryPlan> plan() const;

 private:
  [[nodiscard]] Result<QueryPlan> plan_for_records() const;
  [[nodiscard]] Result<QueryPlan> plan_for_nodes() const;

  Listing listing_ = Listing::records;
  const RecordType* type_ = nullptr;
  Filters filters_;
  std::vector<std::string> operands_;
};

}  // namespace ibx::applets::saquery
