// Little-endian numbers and raw bytes with no padding, as binary files hold them.
#pragma once

#include <string>

#include "wire/field.h"

namespace ibx {

class ByteWriter {
 public:
  template <typename T>
  void put(T number) {
    for (size_t byte = 0; byte < sizeof(T); ++byte) {
      bytes_ += static_cast<char>(static_cast<uint64_t>(number) >> 8 * byte);
    }
  }

  void put_bytes(Bytes bytes) { bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size()); }
  void put_zeros(size_t count) { bytes_.append(count, '\0'); }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Gives zeros past the end, and remembers having done so.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes_of(bytes)) {}

  template <typename T>
  T get() {
    uint64_t number = 0;
    const Bytes bytes = take(sizeof(T));
    for (size_t byte = 0; byte < bytes.size(); ++byte) number |= uint64_t{bytes[byte]} << 8 * byte;
    return static_cast<T>(number);
  }

  template <typename Attribute>
  Attribute get_attribute(size_t stored_size = Attribute::size) {
    return Attribute::from(take(stored_size));
  }

  Bytes take(size_t count) {
    ran_out_ |= count > rest_.size();
    const Bytes taken = rest_.first(std::min(count, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  [[nodiscard]] size_t left() const { return rest_.size(); }
  [[nodiscard]] bool ran_out() const { return ran_out_; }

 private:
  Bytes rest_;
  bool ran_out_ = false;
};

}  // namespace ibx
