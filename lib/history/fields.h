// The lines of the state folder's text files: a CRC-32, a type and further fields, with tabs between them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/time.h"

namespace ibx::history {

// The state holds no secret, and reading it needs no root.
inline constexpr mode_t readable_by_all = 0644;

// Times are kept to the millisecond.
inline WallTime as_stored(WallTime time) { return std::chrono::floor<std::chrono::milliseconds>(time); }

// An absent value is an empty field.
class FieldWriter {
 public:
  explicit FieldWriter(std::string_view type) : fields_(type) {}

  FieldWriter& text(std::string_view text);
  FieldWriter& number(std::optional<uint64_t> number);
  FieldWriter& guid(std::optional<Guid> guid);
  FieldWriter& time(std::optional<WallTime> time);
  // With its checksum and its newline.
  [[nodiscard]] std::string line() const;

 private:
  std::string fields_;
};

// After a field that is missing or malformed, ok() is false and the values mean nothing. Further fields are allowed, so
// that a later version can add some.
class FieldReader {
 public:
  // The line has no newline, and must outlive this.
  explicit FieldReader(std::string_view line);

  [[nodiscard]] std::string_view type() const { return type_; }
  [[nodiscard]] bool ok() const { return ok_; }
  void refuse() { ok_ = false; }

  std::string text();
  std::optional<std::string> optional_text();
  std::optional<uint64_t> optional_number(uint64_t largest = UINT64_MAX);
  uint64_t number(uint64_t largest = UINT64_MAX);
  // The length of a list that follows.
  size_t count() { return number(rest_.size()); }
  std::optional<Guid> guid();
  std::optional<WallTime> optional_time();
  WallTime time();

 private:
  std::string_view next();

  std::string_view rest_, type_;
  bool ok_ = true, has_more_ = true;
};

// Takes the first line off `text`. None at the end, where what lacks a newline stays in `text`.
std::optional<std::string_view> take_line(std::string_view& text);

}  // namespace ibx::history
