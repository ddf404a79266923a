#include "wire/field.h"

#include <endian.h>

#include <cstring>

namespace ibx {
namespace {

bool fits_one_word(Bytes bytes, unsigned offset, unsigned width) {
  return offset % 8 + width <= 64 && width != 0 && offset / 8 + sizeof(uint64_t) <= bytes.size();
}

}  // namespace

uint64_t read_bits(Bytes bytes, unsigned offset, unsigned width) {
  uint64_t value = 0;
  if (fits_one_word(bytes, offset, width)) {
    std::memcpy(&value, &bytes[offset / 8], sizeof value);
    return be64toh(value) << offset % 8 >> (64 - width);
  }
  for (const unsigned end = offset + width; offset < end;) {
    const unsigned taken = std::min(8 - offset % 8, end - offset);
    const unsigned below = 8 - offset % 8 - taken;
    value = value << taken | (static_cast<unsigned>(bytes[offset / 8]) >> below & ((1U << taken) - 1));
    offset += taken;
  }
  return value;
}

void write_bits(std::span<uint8_t> bytes, unsigned offset, unsigned width, uint64_t value) {
  if (uint64_t word = 0; fits_one_word(bytes, offset, width)) {
    const unsigned below = 64 - offset % 8 - width;
    const uint64_t mask = ~uint64_t{0} >> (64 - width) << below;
    std::memcpy(&word, &bytes[offset / 8], sizeof word);
    word = htobe64((be64toh(word) & ~mask) | (value << below & mask));
    std::memcpy(&bytes[offset / 8], &word, sizeof word);
    return;
  }
  for (unsigned end = offset + width; end > offset;) {
    const unsigned below = (8 - end % 8) % 8;
    const unsigned taken = std::min(8 - below, end - offset);
    const unsigned mask = ((1U << taken) - 1) << below;
    uint8_t& byte = bytes[(end - 1) / 8];
    byte = static_cast<uint8_t>((byte & ~mask) | (value << below & mask));
    value >>= taken;
    end -= taken;
  }
}

std::string_view text_in(Bytes field) {
  const std::string_view all(reinterpret_cast<const char*>(field.data()), field.size());
  return all.substr(0, all.find('\0'));
}

Bytes bytes_of(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

}  // namespace ibx
