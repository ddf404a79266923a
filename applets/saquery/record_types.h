#pragma once

#include <vector>

#include "applets/saquery/record_text.h"
#include "wire/sa.h"

namespace ibx::applets::saquery {

// One of the things that saquery can ask for.
struct RecordType {
  // The fields that one operand sets, in the order of its parts: "LID/PORT/BLOCK". Unused places are null.
  using Operand = std::array<const FieldInfo*, 3>;

  std::string_view name, alias;
  uint16_t id;
  size_t size;
  FieldList fields;  // its components
  TextPrinter* print;
  std::string_view synopsis;  // of its operands
  std::array<Operand, 2> operands;
};

std::span<const RecordType> record_types();
// `id` must be that of one of them.
const RecordType& record_type(uint16_t id);
// By name or alias, in either case; else null.
const RecordType* find_record_type(std::string_view name);

// An SaQuery whose type is chosen at run time.
struct RecordQuery {
  explicit RecordQuery(uint16_t id) : type(&record_type(id)), record(type->size) {}

  RecordQuery& where(const FieldInfo& field, uint64_t value);
  RecordQuery& where(const FieldInfo& field, const Gid& gid);
  // Removes the condition on this field.
  void match_any(const FieldInfo& field);

  const RecordType* type;
  std::vector<uint8_t> record;
  uint64_t mask = 0;
  uint32_t modifier = 0;
};

}  // namespace ibx::applets::saquery
