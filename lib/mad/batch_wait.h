#pragma once

#include "mad/batch.h"

namespace ibx {

// For one-shot commands: Batch::run(), waited for.
inline void run_and_wait(Batch& batch, size_t count, std::function<void(size_t)> ask) {
  bool is_done = false;
  batch.run(count, std::move(ask), [&is_done] { is_done = true; });
  batch.engine().loop().run_until([&is_done] { return is_done; });
}

}  // namespace ibx
