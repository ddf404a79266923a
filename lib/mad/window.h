#pragma once

#include <cstdint>
#include <vector>

namespace ibx {

// How many MADs may be in flight. The first switch carries them all and may drop what it cannot forward,
// so the limit halves when MADs to many different nodes are lost, and creeps back while none is.
// A silent node is not a loss: only a request that was answered on a later attempt counts.
class Window {
 public:
  explicit Window(unsigned most) : most_(most), size_(most) {}

  [[nodiscard]] bool admits(unsigned in_flight) const { return most_ == 0 || in_flight < size_; }
  [[nodiscard]] unsigned size() const { return size_; }

  void note_answer();
  void note_loss(uint64_t node);

 private:
  unsigned most_;  // 0 is no limit
  unsigned size_;
  unsigned answers_ = 0;
  std::vector<uint64_t> nodes_with_loss_;
};

}  // namespace ibx
