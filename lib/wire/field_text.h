#pragma once

#include "wire/field.h"

namespace ibx {

class JsonWriter;
class Output;

// Printers that any layout may name.
std::string print_hex(const FieldInfo& field, Bytes block);    // 0x and two digits for each byte begun
std::string print_bytes(const FieldInfo& field, Bytes block);  // bare hex digits, for a field of any width
std::string print_key(const FieldInfo& field, Bytes block);    // as print_hex; marks a secret, hidden unless asked for

// The value as the stock tools print it.
std::string field_text(const FieldInfo& field, Bytes block);

// Fields of one layout, in the order in which they are printed.
using FieldList = std::span<const FieldInfo* const>;

enum class Keys : uint8_t { hidden, shown };

// "Lid:.............................5", and a newline.
void dump_line(Output& out, std::string_view name, std::string_view value);
// A dump_line for each field, each after `indent`.
void dump_fields(Output& out, FieldList fields, Bytes block, Keys keys = Keys::hidden, std::string_view indent = {});

// A member of the open object for each field, under its stock name. Values are raw numbers, except that GUIDs, keys
// and other wide fields shown in hex are strings. A hidden key is null.
void write_fields(JsonWriter& json, FieldList fields, Bytes block, Keys keys = Keys::hidden);

}  // namespace ibx
