#include "mad/window.h"

#include <algorithm>

namespace ibx {
namespace {

// Four nodes in 48 answers is well above what a marginal cable loses.
constexpr unsigned answers_per_round = 48;
constexpr size_t lossy_nodes_for_congestion = 4;
constexpr unsigned smallest_window = 2;

}  // namespace

void Window::note_answer() {
  if (++answers_ < answers_per_round) return;
  if (nodes_with_loss_.size() <= 1) size_ = std::min(size_ + 1, most_);
  answers_ = 0;
  nodes_with_loss_.clear();
}

void Window::note_loss(uint64_t node) {
  if (std::find(nodes_with_loss_.begin(), nodes_with_loss_.end(), node) == nodes_with_loss_.end())
    nodes_with_loss_.push_back(node);
  if (nodes_with_loss_.size() < lossy_nodes_for_congestion) return;
  size_ = std::min(std::max(size_ / 2, smallest_window), most_);
  answers_ = 0;
  nodes_with_loss_.clear();
}

}  // namespace ibx
