#include "mad/send_queue.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace ibx {
namespace {

// Probes of unknown neighbours may all reach one switch. With the two requests addressed to that switch, they still fit
// a queue of eight.
constexpr unsigned limit_for_unknown_targets = 6;

}  // namespace

unsigned SendQueue::limit_at(Target::Kind kind) const {
  if (kind == Target::Kind::service) return std::numeric_limits<unsigned>::max();
  return kind == Target::Kind::node ? limit_per_node_ : limit_for_unknown_targets;
}

// Puts a target in line for its turn if it has a request that may be sent, and erases it if it is idle.
void SendQueue::reschedule(Targets::value_type& entry) {
  const Target target = entry.first;
  TargetQueue& queue = entry.second;
  if (queue.awaits_turn) return;
  if (queue.waiting.empty() && queue.outstanding == 0) {
    targets_.erase(target);
  } else if (!queue.waiting.empty() && queue.outstanding < limit_at(target.kind)) {
    queue.awaits_turn = true;
    // Probes go to the front. Only a few may be in flight, so behind hundreds of nodes they would finish last, with the
    // window nearly empty.
    turns_.insert(target.kind == Target::Kind::unknown ? turns_.begin() : turns_.end(), &entry);
  }
}

void SendQueue::enqueue(Target target, RequestId id) {
  const auto entry = targets_.try_emplace(target).first;
  entry->second.waiting.insert(id);
  reschedule(*entry);
}

void SendQueue::enqueue_resend(RequestId id, KernelWindow::Wait wait) {
  std::set<RequestId>& resends = wait == KernelWindow::Wait::brief ? brief_resends_ : long_resends_;
  resends.insert(id);
}

bool SendQueue::withdraw(Target target, RequestId id) {
  if (brief_resends_.erase(id) + long_resends_.erase(id) > 0) return true;
  const auto entry = targets_.find(target);
  if (entry == targets_.end() || entry->second.waiting.erase(id) == 0) return false;
  reschedule(*entry);
  return true;
}

bool SendQueue::waits_for_kernel() const {
  if (kernel_.has_room()) return !long_resends_.empty() && !kernel_.has_room_for_long_wait();
  return has_waiting();
}

bool SendQueue::has_waiting() const { return !turns_.empty() || !brief_resends_.empty() || !long_resends_.empty(); }

std::optional<RequestId> SendQueue::next(TimePoint now) {
  kernel_.review_share(now, has_waiting() && window_.admits(in_flight_));
  if (!window_.admits(in_flight_) || !kernel_.has_room()) return std::nullopt;
  std::optional<RequestId> id;
  auto& resends = !long_resends_.empty() && kernel_.has_room_for_long_wait() ? long_resends_ : brief_resends_;
  if (!resends.empty()) id = resends.extract(resends.begin()).value();
  while (!id && !turns_.empty()) {
    auto* const entry = turns_.front();
    turns_.pop_front();
    TargetQueue& queue = entry->second;
    queue.awaits_turn = false;
    if (!queue.waiting.empty()) {
      id = queue.waiting.extract(queue.waiting.begin()).value();
      ++queue.outstanding;
    }
    reschedule(*entry);
  }
  if (id) ++in_flight_;
  return id;
}

void SendQueue::leave_target(Target target) {
  const auto entry = targets_.find(target);
  --entry->second.outstanding;
  reschedule(*entry);
}

void SendQueue::note_answer(Target target, RequestId id, TimePoint now, std::optional<Duration> round_trip) {
  if (const auto entry = targets_.find(target); entry != targets_.end()) {
    entry->second.last_answer = now;
    if (round_trip && target.kind != Target::Kind::unknown) entry->second.round_trip = *round_trip;
  }
  if (!round_trip) return window_.note_loss(target.kind == Target::Kind::unknown ? raw(id) : target.id);
  window_.note_answer();
  // One slow node must not move the average far.
  usual_round_trip_ += (std::min(*round_trip, overdue_after()) - usual_round_trip_) / 32;
}

std::set<RequestId> SendQueue::give_up_if_silent(Target target, TimePoint since) {
  const auto entry = targets_.find(target);
  if (target.kind != Target::Kind::node || entry == targets_.end() || entry->second.last_answer > since) return {};
  std::set<RequestId> abandoned = std::exchange(entry->second.waiting, {});
  reschedule(*entry);
  return abandoned;
}

Duration SendQueue::overdue_after() const {
  return std::max<Duration>(4 * usual_round_trip_, std::chrono::milliseconds(10));
}

Duration SendQueue::shortest_resend_gap(Target target) const {
  const auto entry = targets_.find(target);
  return std::max(overdue_after(), entry == targets_.end() ? Duration() : entry->second.round_trip * 3 / 2);
}

}  // namespace ibx
