#pragma once

#include <deque>
#include <optional>
#include <set>
#include <unordered_map>

#include "mad/engine.h"
#include "mad/kernel_window.h"
#include "mad/window.h"
#include "wire/class_facts.h"

namespace ibx {

// Decides whose turn it is, among the requests of one management class. Three limits apply:
//
//   at the target   a request counts from its first attempt to its end, so a silent node holds up only its own queue
//   in flight       an attempt counts until it is answered or overdue
//   in the kernel   an attempt counts until it is answered or its kernel timeout ends
class SendQueue {
 public:
  SendQueue(const ClassFacts& facts, unsigned most_in_flight, unsigned most_in_kernel, SharedWindow* shared)
      : window_(most_in_flight),
        kernel_(facts.kernel_window - facts.left_for_sm, most_in_kernel, shared),
        limit_per_node_(facts.per_node) {}

  void enqueue(Target target, RequestId id);
  // Goes before all that has not been sent yet. It already counts at its target.
  void enqueue_resend(RequestId id, KernelWindow::Wait wait);
  // Whether it was waiting for its turn.
  bool withdraw(Target target, RequestId id);
  // The request to send now. It counts as in flight and at its target; the caller tells kernel() of the attempt.
  std::optional<RequestId> next(TimePoint now);
  // Whether some request waits that only the kernel's window holds up.
  [[nodiscard]] bool waits_for_kernel() const;
  [[nodiscard]] KernelWindow& kernel() { return kernel_; }
  void leave_flight() { --in_flight_; }
  void leave_target(Target target);

  // `round_trip` is left out when the answer shows that an earlier attempt was lost.
  void note_answer(Target target, RequestId id, TimePoint now, std::optional<Duration> round_trip);
  // Empties the queue of a node that has said nothing since `since`.
  std::set<RequestId> give_up_if_silent(Target target, TimePoint since);

  // When an answer is late enough that its request no longer counts as in flight.
  [[nodiscard]] Duration overdue_after() const;
  // A resend sooner than this would only add to the target's work.
  [[nodiscard]] Duration shortest_resend_gap(Target target) const;

 private:
  struct HashOfId {
    size_t operator()(Target target) const noexcept { return target.id; }
  };
  struct TargetQueue {
    std::set<RequestId> waiting;  // ids grow, so this is first come, first served
    unsigned outstanding = 0;
    bool awaits_turn = false;
    Duration round_trip{};
    TimePoint last_answer;
  };
  using Targets = std::unordered_map<Target, TargetQueue, HashOfId>;

  [[nodiscard]] bool has_waiting() const;
  [[nodiscard]] unsigned limit_at(Target::Kind kind) const;
  void reschedule(Targets::value_type& entry);

  Window window_;
  KernelWindow kernel_;
  unsigned limit_per_node_;
  unsigned in_flight_ = 0;
  Duration usual_round_trip_ = std::chrono::milliseconds(1);
  Targets targets_;
  std::deque<Targets::value_type*> turns_;  // rehashing moves no entry
  std::set<RequestId> brief_resends_, long_resends_;
};

}  // namespace ibx
