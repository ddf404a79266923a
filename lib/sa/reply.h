#pragma once

#include <vector>

#include "base/result.h"
#include "wire/sa.h"

namespace ibx {

// Where the records lie in a reply of the SA. It refers to the reply's bytes.
class RecordSlices {
 public:
  // `message` is a whole GetResp or GetTableResp. The sender's stride is used if it is plausible: a record may be
  // longer than `record_size` or somewhat shorter, the last need not be padded, and filler may follow it.
  static Result<RecordSlices> find(Bytes message, size_t record_size);

  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] Bytes operator[](size_t index) const {
    const Bytes rest = data_.subspan(index * stride_);
    return rest.first(std::min(stride_, rest.size()));
  }

  // What a short record lacks is zero.
  template <typename Record>
  [[nodiscard]] std::vector<Record> as() const {
    std::vector<Record> records;
    records.reserve(count_);
    for (size_t index = 0; index < count_; ++index) records.push_back(Record::from((*this)[index]));
    return records;
  }

 private:
  Bytes data_;
  size_t stride_ = 0;
  size_t count_ = 0;
};

}  // namespace ibx
