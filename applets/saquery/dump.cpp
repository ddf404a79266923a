#include "applets/saquery/dump.h"

#include <bit>
#include <charconv>
#include <cstring>

namespace ibx::applets::saquery {
namespace {

constexpr std::string_view leader = "\t\t........................................";
constexpr size_t indent = 2;
constexpr size_t longest_number = 20;

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the first `used_` bytes are read
Dump::Dump(Output& out, Bytes record, std::string_view heading, size_t column)
    : out_(out), record_(record), column_(column) {
  out.write(heading);
}

void Dump::flush() { out_.write({pending_.data(), std::exchange(used_, 0)}); }

char* Dump::begin_line(std::string_view label) {
  if (used_ + leader.size() + longest_number + 1 > pending_.size()) flush();
  char* const line = &pending_[used_];
  std::memcpy(line, leader.data(), leader.size());
  std::memcpy(line + indent, label.data(), label.size());
  return line + indent + column_;
}

Dump& Dump::end_line(char* end) {
  *end = '\n';
  used_ = static_cast<size_t>(end + 1 - pending_.data());
  return *this;
}

Dump& Dump::verbatim(std::string_view lines) {
  flush();
  out_.write(lines);
  return *this;
}

Dump& Dump::text(std::string_view label, std::string_view value) {
  used_ = static_cast<size_t>(begin_line(label) - pending_.data());
  return verbatim(value).end_line(pending_.data());
}

Dump& Dump::number(std::string_view label, uint64_t value) {
  char* const start = begin_line(label);
  return end_line(std::to_chars(start, start + longest_number, value).ptr);
}

Dump& Dump::hex(std::string_view label, uint64_t value, size_t digits, std::string_view alphabet) {
  char* start = begin_line(label);
  *start++ = '0';
  *start++ = 'x';
  char* const end = start + std::max<size_t>(digits, (std::bit_width(value) + 3) / 4);
  for (char* digit = end; digit != start; value /= 16) *--digit = alphabet[value % 16];
  return end_line(end);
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
