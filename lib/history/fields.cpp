#include "history/fields.h"

#include <fmt/format.h>
#include <zlib.h>

#include "base/text.h"

namespace ibx::history {
namespace {

// In the year 2200, and so within what WallTime can hold.
constexpr uint64_t latest_millisecond = 7'258'118'400'000;

uint64_t checksum_of(std::string_view fields) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(fields.data()), fields.size());
}

}  // namespace

FieldWriter& FieldWriter::text(std::string_view text) {
  fields_ += '\t';
  for (const char letter : text) {
    if (letter == '\t' || letter == '\n' || letter == '\\') fields_ += '\\';
    fields_ += letter == '\t' ? 't' : letter == '\n' ? 'n' : letter;
  }
  return *this;
}

FieldWriter& FieldWriter::number(std::optional<uint64_t> number) { return text(number ? std::to_string(*number) : ""); }

FieldWriter& FieldWriter::guid(std::optional<Guid> guid) { return text(guid ? to_string(*guid) : ""); }

FieldWriter& FieldWriter::time(std::optional<WallTime> time) {
  return time ? number(to_milliseconds(as_stored(*time).time_since_epoch())) : text("");
}

std::string FieldWriter::line() const { return fmt::format("{:08x}\t{}\n", checksum_of(fields_), fields_); }

FieldReader::FieldReader(std::string_view line) : rest_(line) {
  const std::optional<uint64_t> checksum = parse_u64(next(), 16);
  ok_ = checksum == checksum_of(rest_);
  type_ = next();
}

std::string_view FieldReader::next() {
  ok_ = ok_ && has_more_;
  const std::string_view field = rest_.substr(0, rest_.find('\t'));
  has_more_ = field.size() != rest_.size();
  rest_.remove_prefix(field.size() + (has_more_ ? 1 : 0));
  return field;
}

std::string FieldReader::text() {
  std::string text(next());
  for (size_t at = text.find('\\'); at != std::string::npos && at + 1 < text.size(); at = text.find('\\', at + 1)) {
    const char letter = text[at + 1];
    text.replace(at, 2, 1, letter == 't' ? '\t' : letter == 'n' ? '\n' : letter);
  }
  return text;
}

std::optional<std::string> FieldReader::optional_text() {
  std::string found = text();
  return found.empty() ? std::nullopt : std::optional(std::move(found));
}

std::optional<uint64_t> FieldReader::optional_number(uint64_t largest) {
  const std::string_view field = next();
  if (field.empty()) return std::nullopt;
  const std::optional<uint64_t> value = parse_u64(field, 10);
  if (value && *value <= largest) return value;
  refuse();
  return std::nullopt;
}

uint64_t FieldReader::number(uint64_t largest) {
  const std::optional<uint64_t> value = optional_number(largest);
  if (!value) refuse();
  return value.value_or(0);
}

std::optional<Guid> FieldReader::guid() {
  const std::string_view field = next();
  if (field.empty()) return std::nullopt;
  const std::optional<uint64_t> value = field.starts_with("0x") ? parse_u64(field) : std::nullopt;
  if (!value) refuse();
  return Guid{value.value_or(0)};
}

std::optional<WallTime> FieldReader::optional_time() {
  const std::optional<uint64_t> value = optional_number(latest_millisecond);
  return value ? std::optional(WallTime(std::chrono::milliseconds(*value))) : std::nullopt;
}

WallTime FieldReader::time() { return WallTime(std::chrono::milliseconds(number(latest_millisecond))); }

std::optional<std::string_view> take_line(std::string_view& text) {
  const size_t end = text.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end + 1);
  return line;
}

}  // namespace ibx::history
