#pragma once

#include <functional>
#include <random>

#include "model/graph.h"

namespace ibx {

// Seeded choices that are the same with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  unsigned between(unsigned least, unsigned most) { return least + engine_() % (most - least + 1); }
  bool one_in(unsigned chances) { return between(1, chances) == 1; }
  template <typename List>
  const auto& one_of(const List& list) {
    return list[engine_() % list.size()];
  }

 private:
  std::mt19937_64 engine_;
};

// Runs `check` with seeds 1 to `usual`, or to $IBX_TEST_SEEDS for a long search, up to the first that fails.
void for_each_seed(unsigned usual, const std::function<void(Dice&)>& check);

// Any connected graph: a random tree of switches, then more cables, among them parallel ones and loops from a switch to
// itself, and adapters and routers with one or two cables. The origin is an adapter or a switch.
Graph random_fabric(Dice& dice);

// Switches "s0", "s1"... in a row, each with its port 2 on the next one's port 1. The origin is on port 3 of the first.
Graph switch_chain(unsigned length);
// A ring when `rows` is 1. Every switch has a host.
Graph switch_torus(unsigned rows, unsigned columns);

}  // namespace ibx
