#include "sa/reply.h"

namespace ibx {
namespace {

bool is_filler(Bytes bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](uint8_t byte) { return byte == 0; });
}

}  // namespace

Result<RecordSlices> RecordSlices::find(Bytes message, size_t record_size) {
  if (message.size() < sa_mad::header_size) {
    return fail("{} bytes are too few for the SA header", message.size());
  }
  // Older managers send records without the newest fields, but none has lost half its length.
  const size_t shortest = (record_size + 1) / 2;
  const Mad head = Mad::from(message);
  RecordSlices slices;
  slices.data_ = message.subspan(sa_mad::header_size);

  if (head.get(Mad::method) != Method::get_table_response) {
    if (slices.data_.size() < shortest) return fail("it ends {} bytes into the record", slices.data_.size());
    slices.stride_ = record_size;
    slices.count_ = 1;
    return slices;
  }

  slices.stride_ = head.get(sa_mad::attribute_offset) * sa_mad::stride_unit;
  if (slices.stride_ == 0 || slices.data_.empty()) return slices;
  if (slices.stride_ < shortest) {
    return fail("its records are {} bytes apart, but each has {}", slices.stride_, record_size);
  }
  slices.count_ = slices.data_.size() / slices.stride_;
  if (slices.data_.size() % slices.stride_ >= record_size) ++slices.count_;
  // The unused end of the last segment may be delivered too. No real record is all zeros.
  while (slices.count_ > 0 && is_filler(slices[slices.count_ - 1])) --slices.count_;
  return slices;
}

}  // namespace ibx
