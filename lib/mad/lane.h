#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "mad/engine.h"
#include "mad/window.h"

namespace ibx {

// Decides whose turn it is, for one kind of traffic: SMPs, or everything else.
//
// A request needs two things to go out: a place at its target, which it keeps to the end, and a slot in the window,
// which it gives back as soon as its answer is overdue. So a silent node holds up only its own queue.
class Lane {
 public:
  Lane(unsigned window, unsigned places_per_node) : window_(window), places_per_node_(places_per_node) {}

  void enqueue(Target target, RequestId id);
  // Goes before all that has not been sent yet, and needs only a slot.
  void enqueue_resend(RequestId id) { resends_.insert(id); }
  void withdraw(Target target, RequestId id);
  // The request to send now. It has been given a slot, and a place unless it is a resend.
  std::optional<RequestId> next();
  void release_slot() { --in_flight_; }
  void release_place(Target target);

  // `round_trip` is known when the first attempt was answered; otherwise that attempt was lost.
  void note_answer(Target target, RequestId id, TimePoint now, std::optional<Duration> round_trip);
  // Empties the queue of a node that has said nothing since `since`.
  std::set<RequestId> give_up_if_silent(Target target, TimePoint since);

  // When an answer is late enough that its slot is better used by others.
  [[nodiscard]] Duration patience() const;
  // A resend sooner than this would only add to the target's work.
  [[nodiscard]] Duration shortest_resend_gap(Target target) const;

 private:
  using Key = std::pair<Target::Kind, uint64_t>;
  struct Queue {
    std::set<RequestId> waiting;  // ids grow, so this is first come, first served
    unsigned places_taken = 0;
    bool awaits_turn = false;
    Duration round_trip{};
    TimePoint last_answer;
  };
  using Queues = std::map<Key, Queue>;

  [[nodiscard]] unsigned places_at(Target::Kind kind) const;
  void settle(Queues::iterator entry);

  Window window_;
  unsigned places_per_node_;
  unsigned in_flight_ = 0;
  Duration usual_round_trip_ = std::chrono::milliseconds(1);
  Queues queues_;
  std::deque<Queues::iterator> turns_;
  std::set<RequestId> resends_;
};

}  // namespace ibx
