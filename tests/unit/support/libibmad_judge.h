#pragma once

#include <functional>
#include <string>

#include "wire/field.h"

namespace ibx {

// One of libibmad's mad_dump_* functions, from <infiniband/mad.h>.
using StockDump = void (*)(char* text, int text_size, void* data, int data_size);
using OurDump = std::function<std::string(Bytes data)>;

// What libibmad prints for these bytes.
std::string stock_dump(StockDump dump, Bytes data);

// Fails the test unless both give the same text for `size` bytes: all zeros, all ones, each single bit, and seeded
// random ones. That checks every field's name, place, width and wording against code that is not ours.
void expect_same_dump(StockDump stock, size_t size, const OurDump& ours);

}  // namespace ibx
