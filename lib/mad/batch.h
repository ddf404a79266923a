#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "mad/engine.h"

namespace ibx {

// Requests that belong together. Destroying the batch cancels those that have not ended.
class Batch {
 public:
  enum class Ticket : uint64_t {};

  explicit Batch(Engine& engine) : engine_(engine), start_(engine.loop()) {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { cancel_all(); }

  // The request is no longer pending when its completion runs.
  Ticket submit(const Request& request, Completion completion);
  void cancel(Ticket ticket);
  void cancel_all();
  [[nodiscard]] size_t pending() const { return pending_.size(); }
  [[nodiscard]] Engine& engine() const { return engine_; }

  // Calls `ask` with each number below `count`, a few hundred requests ahead of the answers, and then `done` when
  // nothing is pending. Both run from the event loop. Completions may submit more; only `done` may destroy the batch.
  void run(size_t count, std::function<void(size_t)> ask, std::function<void()> done);

 private:
  struct Pending {
    RequestId id;
    Completion completion;
  };

  void end(Ticket ticket, const MadResult<Reply>& reply);
  void advance();

  Engine& engine_;
  boost::unordered_flat_map<Ticket, Pending> pending_;
  uint64_t tickets_issued_ = 0;

  Timer start_;
  size_t next_ = 0, count_ = 0;
  std::function<void(size_t)> ask_;
  std::function<void()> done_;
};

}  // namespace ibx
