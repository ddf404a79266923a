#include "mad/lane.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace ibx {
namespace {

// Even if all of these reach one switch, together with its own two they fit a queue of eight.
constexpr unsigned places_for_unknown_targets = 6;

}  // namespace

unsigned Lane::places_at(Target::Kind kind) const {
  if (kind == Target::Kind::service) return std::numeric_limits<unsigned>::max();
  return kind == Target::Kind::node ? places_per_node_ : places_for_unknown_targets;
}

// Lines a queue up if it can send, and forgets it if it is idle.
void Lane::settle(Queues::iterator entry) {
  Queue& queue = entry->second;
  if (queue.awaits_turn) return;
  if (queue.waiting.empty() && queue.places_taken == 0) {
    queues_.erase(entry);
  } else if (!queue.waiting.empty() && queue.places_taken < places_at(entry->first.first)) {
    queue.awaits_turn = true;
    // Probes have few places. Behind hundreds of nodes they would be left for last, with the window nearly empty.
    turns_.insert(entry->first.first == Target::Kind::unknown ? turns_.begin() : turns_.end(), entry);
  }
}

void Lane::enqueue(Target target, RequestId id) {
  const auto entry = queues_.try_emplace({target.kind, target.id}).first;
  entry->second.waiting.insert(id);
  settle(entry);
}

void Lane::withdraw(Target target, RequestId id) {
  resends_.erase(id);
  const auto entry = queues_.find({target.kind, target.id});
  if (entry != queues_.end() && entry->second.waiting.erase(id) > 0) settle(entry);
}

std::optional<RequestId> Lane::next() {
  if (!window_.admits(in_flight_)) return std::nullopt;
  std::optional<RequestId> id;
  if (!resends_.empty()) id = resends_.extract(resends_.begin()).value();
  while (!id && !turns_.empty()) {
    const auto entry = turns_.front();
    turns_.pop_front();
    Queue& queue = entry->second;
    queue.awaits_turn = false;
    if (!queue.waiting.empty()) {
      id = queue.waiting.extract(queue.waiting.begin()).value();
      ++queue.places_taken;
    }
    settle(entry);
  }
  if (id) ++in_flight_;
  return id;
}

void Lane::release_place(Target target) {
  const auto entry = queues_.find({target.kind, target.id});
  --entry->second.places_taken;
  settle(entry);
}

void Lane::note_answer(Target target, RequestId id, TimePoint now, std::optional<Duration> round_trip) {
  if (const auto entry = queues_.find({target.kind, target.id}); entry != queues_.end()) {
    entry->second.last_answer = now;
    if (round_trip && target.kind != Target::Kind::unknown) entry->second.round_trip = *round_trip;
  }
  if (!round_trip) return window_.note_loss(target.kind == Target::Kind::unknown ? raw(id) : target.id);
  window_.note_answer();
  // One slow node must not move the average far.
  usual_round_trip_ += (std::min(*round_trip, patience()) - usual_round_trip_) / 32;
}

std::set<RequestId> Lane::give_up_if_silent(Target target, TimePoint since) {
  const auto entry = queues_.find({target.kind, target.id});
  if (target.kind != Target::Kind::node || entry == queues_.end() || entry->second.last_answer > since) return {};
  std::set<RequestId> abandoned = std::exchange(entry->second.waiting, {});
  settle(entry);
  return abandoned;
}

Duration Lane::patience() const { return std::max<Duration>(4 * usual_round_trip_, std::chrono::milliseconds(10)); }

Duration Lane::shortest_resend_gap(Target target) const {
  const auto entry = queues_.find({target.kind, target.id});
  return std::max(patience(), entry == queues_.end() ? Duration() : entry->second.round_trip * 3 / 2);
}

}  // namespace ibx
