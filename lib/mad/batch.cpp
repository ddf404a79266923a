#include "mad/batch.h"

namespace ibx {
namespace {

// Large enough for the timeouts of hundreds of silent nodes to overlap, and small enough to keep the engine's queues
// short.
constexpr size_t most_pending_in_a_run = 1024;

}  // namespace

Batch::Ticket Batch::submit(const Request& request, Completion completion) {
  const Ticket ticket{++tickets_issued_};
  const RequestId id = engine_.submit(request, [this, ticket](const MadResult<Reply>& reply) { end(ticket, reply); });
  pending_.try_emplace(ticket, Pending{id, std::move(completion)});
  return ticket;
}

void Batch::cancel(Ticket ticket) {
  const auto entry = pending_.find(ticket);
  if (entry == pending_.end()) return;
  engine_.cancel(entry->second.id);
  pending_.erase(entry);
}

void Batch::cancel_all() {
  for (const auto& [ticket, request] : pending_) engine_.cancel(request.id);
  pending_.clear();
}

void Batch::run(size_t count, std::function<void(size_t)> ask, std::function<void()> done) {
  next_ = 0;
  count_ = count;
  ask_ = std::move(ask);
  done_ = std::move(done);
  start_.start_after({}, [this] { advance(); });
}

void Batch::end(Ticket ticket, const MadResult<Reply>& reply) {
  // Outside a run, the completion may destroy the batch.
  const bool is_running = done_ != nullptr;
  const auto entry = pending_.find(ticket);
  const Completion completion = std::move(entry->second.completion);
  pending_.erase(entry);
  completion(reply);
  if (is_running) advance();
}

void Batch::advance() {
  start_.cancel();
  while (next_ < count_ && pending() < most_pending_in_a_run) ask_(next_++);
  if (pending_.empty()) std::exchange(done_, nullptr)();
}

}  // namespace ibx
