#include "applets/saquery/dump.h"

#include <charconv>

namespace ibx::applets::saquery {

Dump& Dump::verbatim(std::string_view lines) {
  out_.write(lines);
  return *this;
}

Dump& Dump::text(std::string_view label, std::string_view value) {
  constexpr std::string_view dots = "........................................";
  out_.write("\t\t");
  out_.write(label);
  out_.write(dots.substr(0, column_ - label.size()));
  out_.write(value);
  return verbatim("\n");
}

Dump& Dump::number(std::string_view label, uint64_t value) {
  std::array<char, 20> digits{};
  return text(label, {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

Dump& Dump::hex(std::string_view label, uint64_t value, size_t digits, std::string_view alphabet) {
  std::array<char, 18> buffer{};
  size_t first = buffer.size();
  for (; value != 0 || buffer.size() - first < digits; value /= 16) buffer[--first] = alphabet[value % 16];
  buffer[--first] = 'x';
  buffer[--first] = '0';
  return text(label, {&buffer[first], buffer.size() - first});
}

Dump& Dump::upper_hex(std::string_view label, const FieldInfo& field, size_t digits) {
  return hex(label, field.read(record_), digits, "0123456789ABCDEF");
}

Dump& Dump::lower_hex(std::string_view label, const FieldInfo& field, size_t digits) {
  return hex(label, field.read(record_), digits, "0123456789abcdef");
}

Dump& Dump::gid(std::string_view label, const FieldInfo& field) {
  return text(label, to_string(Gid::from_bytes(field.slice(record_).data())));
}

}  // namespace ibx::applets::saquery
