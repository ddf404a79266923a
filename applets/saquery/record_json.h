#pragma once

#include "applets/saquery/record_text.h"
#include "base/json_writer.h"

namespace ibx::applets::saquery {

struct RecordType;

// Writes a record's fields as members of the open object.
void write_record(JsonWriter& json, const RecordType& type, Bytes record, const Presentation& how);

}  // namespace ibx::applets::saquery
