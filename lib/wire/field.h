#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace ibx {

using Bytes = std::span<const uint8_t>;

// Big-endian bit fields of at most 64 bits; bit 0 is the most significant bit of the first byte.
uint64_t read_bits(Bytes bytes, unsigned offset, unsigned width);
void write_bits(std::span<uint8_t> bytes, unsigned offset, unsigned width, uint64_t value);

struct FieldInfo;
// Gives a field's value as the stock tools print it; `block` is the whole attribute.
using FieldPrinter = std::string (*)(const FieldInfo& field, Bytes block);

// One field of a wire layout: all that decoding, text, JSON and filters need.
struct FieldInfo {
  std::string_view name;  // as the stock tools print it
  uint16_t offset;        // in bits, as the specification gives it
  uint16_t width;
  FieldPrinter printer = nullptr;  // none: decimal

  [[nodiscard]] uint64_t read(Bytes block) const { return read_bits(block, offset, width); }
  // For whole-byte fields that are not numbers or are wider than 64 bits.
  [[nodiscard]] Bytes slice(Bytes block) const { return block.subspan(offset / 8, width / 8); }
};

// The bytes of one layout. `Self` declares its fields as constants, which fit no other layout:
//
//   struct NodeInfo : Block<NodeInfo, 40> {
//     static constexpr Field<Guid> guid{"Guid", 96, 64};
//   };
//   Guid guid = info.get(NodeInfo::guid);
template <typename Self, size_t Size>
struct Block {
  static constexpr size_t size = Size;

  template <typename Value = uint64_t>
  struct Field : FieldInfo {
    using Type = Value;
    consteval Field(std::string_view label, uint16_t first_bit, uint16_t bits, FieldPrinter print = nullptr)
        : FieldInfo{label, first_bit, bits, print} {
      if (bits == 0 || first_bit + bits > Size * 8) field_lies_outside_its_block();
    }
  };

  std::array<uint8_t, Size> bytes{};

  // Takes what fits; a short source leaves zeros.
  static Self from(Bytes source) {
    Self block;
    std::copy_n(source.begin(), std::min(source.size(), Size), block.bytes.begin());
    return block;
  }

  template <typename Value>
  [[nodiscard]] Value get(const Field<Value>& field) const {
    return static_cast<Value>(field.read(bytes));
  }

  template <typename Value>
  Self& set(const Field<Value>& field, typename Field<Value>::Type value) {
    write_bits(bytes, field.offset, field.width, static_cast<uint64_t>(value));
    return static_cast<Self&>(*this);
  }

  template <typename Value>
  [[nodiscard]] Bytes get_bytes(const Field<Value>& field) const {
    return field.slice(bytes);
  }

  // Takes what fits, and leaves the rest of the field as it is.
  template <typename Value>
  Self& set_bytes(const Field<Value>& field, Bytes source) {
    std::copy_n(source.begin(), std::min<size_t>(source.size(), field.width / 8), bytes.begin() + field.offset / 8);
    return static_cast<Self&>(*this);
  }

  friend bool operator==(const Block&, const Block&) = default;

 private:
  static void field_lies_outside_its_block() {}  // not constexpr, so calling it stops the compiler
};

// The text in a fixed-size field, which need not end in NUL.
std::string_view text_in(Bytes field);
Bytes bytes_of(std::string_view text);

}  // namespace ibx
