#pragma once

#include "base/ids.h"
#include "base/output.h"
#include "wire/field.h"

namespace ibx::applets::saquery {

// Writes one record's lines of a label, dots and a value. Tables run to millions of lines, so it avoids fmt. Lines are
// buffered, and the destructor writes what is left.
class Dump {
 public:
  // Values begin `column` characters after the indent; at most 40, and no label is longer.
  Dump(Output& out, Bytes record, std::string_view heading, size_t column = 24);
  Dump(const Dump&) = delete;
  Dump& operator=(const Dump&) = delete;
  ~Dump() { flush(); }

  Dump& verbatim(std::string_view lines);
  Dump& text(std::string_view label, std::string_view value);
  Dump& number(std::string_view label, uint64_t value);
  Dump& decimal(std::string_view label, const FieldInfo& field) { return number(label, field.read(record_)); }
  // With 0x, and at least so many digits, up to 16.
  Dump& upper_hex(std::string_view label, const FieldInfo& field, size_t digits = 1);
  Dump& lower_hex(std::string_view label, const FieldInfo& field, size_t digits = 1);
  Dump& guid(std::string_view label, const FieldInfo& field) { return lower_hex(label, field, 16); }
  Dump& gid(std::string_view label, const FieldInfo& field);
  Dump& hidden(std::string_view label) { return text(label, "<not displayed>"); }

 private:
  // Writes the label and dots, and returns where the value goes. There is room for any number.
  char* begin_line(std::string_view label);
  Dump& end_line(char* end);
  void flush();
  Dump& hex(std::string_view label, uint64_t value, size_t digits, std::string_view alphabet);

  Output& out_;
  Bytes record_;
  size_t column_;
  std::array<char, 1024> pending_;
  size_t used_ = 0;
};

// Entry `index` of a field that is an array of numbers.
constexpr FieldInfo entry_of(const FieldInfo& array, unsigned entry_width, unsigned index) {
  return {array.name, static_cast<uint16_t>(array.offset + index * entry_width), static_cast<uint16_t>(entry_width)};
}

}  // namespace ibx::applets::saquery
