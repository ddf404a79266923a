#include "mad/window.h"

#include <algorithm>

namespace ibx {
namespace {

// Four nodes in 48 answers is well above what a marginal cable loses.
constexpr unsigned answers_per_round = 48;
constexpr size_t losers_that_mean_congestion = 4;
constexpr unsigned smallest_window = 2;

}  // namespace

void Window::note_answer() {
  if (++answers_ < answers_per_round) return;
  if (losers_.size() <= 1) size_ = std::min(size_ + 1, most_);
  answers_ = 0;
  losers_.clear();
}

void Window::note_loss(uint64_t node) {
  if (std::find(losers_.begin(), losers_.end(), node) == losers_.end()) losers_.push_back(node);
  if (losers_.size() < losers_that_mean_congestion) return;
  size_ = std::min(std::max(size_ / 2, smallest_window), most_);
  answers_ = 0;
  losers_.clear();
}

}  // namespace ibx
