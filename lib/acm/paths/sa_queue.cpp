#include "acm/paths/sa_queue.h"

#include "wire/class_facts.h"

namespace ibx::acm {
namespace {

constexpr Duration first_pause = std::chrono::milliseconds(100);
constexpr unsigned most_doublings = 5;
constexpr unsigned housekeeping_window = 4;
constexpr Method delete_method{0x15};

bool shows_overload(const SaFailure& failure) {
  return failure.kind == SaFailure::Kind::timeout || failure.kind == SaFailure::Kind::busy ||
         failure.status == sa_status::no_resources;
}

bool never_left_host(const SaFailure& failure) {
  return failure.kind == SaFailure::Kind::no_sm || failure.kind == SaFailure::Kind::local;
}

}  // namespace

Status status_for(const SaFailure& failure) {
  if (shows_overload(failure)) return Status::timed_out;
  if (never_left_host(failure)) return Status::not_connected;
  // OpenSM calls a GID invalid when no port has it.
  return failure.no_records() || failure.status == sa_status::invalid_gid ? Status::no_data : Status::invalid;
}

SaQueue::SaQueue(Engine& engine, const Options& options, const Log& log)
    : client_(engine, {.sm_key = options.sa_key, .reads_port = false}),
      options_(options),
      log_(log),
      jitter_(raw(engine.port().gid.guid)),
      window_(options.sa_depth),
      resume_(engine.loop()),
      refill_(engine.loop()),
      give_up_(engine.loop()) {}

void SaQueue::remove(const SaQuery<McMemberRecord>& membership) {
  const auto call = [](SaClient& client, const SaQuery<McMemberRecord>& query, const SaClient::Done<void>& done,
                       const SaCallOptions& options) {
    return client.submit(
        {delete_method, McMemberRecord::id, McMemberRecord::attribute_name, 0, query.mask, query.record.bytes}, options,
        [done](const SaResult<RecordSlices>& found) { done(found.map([](const RecordSlices&) {})); });
  };
  add<void>(call, membership, Turn::housekeeping, [](const SaResult<void>&) {}, {});
}

void SaQueue::enqueue(Ticket ticket, Pending pending) {
  pending.asked = loop().now();
  if (pending.turn == Turn::housekeeping) {
    waiting_housekeeping_.insert(ticket);
  } else {
    waiting_.emplace(pending.turn, ticket);
  }
  pending_.emplace(ticket, std::move(pending));
  if (!std::exchange(give_up_is_set_, true)) {
    give_up_.start_after(options_.sa_silence_limit(), [this] { give_up_on_old_requests(); });
  }
  pump();
}

void SaQueue::pump() {
  while (!waiting_housekeeping_.empty() && housekeeping_in_flight_ < housekeeping_window) {
    ++housekeeping_in_flight_;
    launch(pending_.at(waiting_housekeeping_.extract(waiting_housekeeping_.begin()).value()));
  }
  if (loop().now() < paused_until_) return;
  // More than the kernel takes would wait in the engine, where they can be neither reordered nor paused.
  const unsigned limit = std::min({window_, options_.sa_depth, facts_of(MadClass::sa).kernel_window});
  while (!waiting_.empty() && !exclusive_in_flight_ && in_flight_ < limit) {
    Pending& pending = pending_.at(waiting_.begin()->second);
    waiting_.erase(waiting_.begin());
    ++in_flight_;
    exclusive_in_flight_ = pending.turn == Turn::exclusive;
    launch(pending);
  }
}

void SaQueue::launch(Pending& pending) {
  pending.pauses_when_sent = pauses_;
  pending.in_flight = pending.send({options_.timeout, Resend::never});
  if (++pending.attempts == 1 && pending.on_sent) pending.on_sent();
}

bool SaQueue::housekeeping_ended(Ticket ticket, const SaFailure* failure) {
  const bool was_unheard = failure != nullptr && failure->kind == SaFailure::Kind::timeout;
  if (was_unheard && pending_.at(ticket).attempts <= options_.retries) {
    waiting_housekeeping_.insert(ticket);
    return false;
  }
  if (failure != nullptr) log_.detail("{}", failure->message);
  pending_.erase(ticket);
  return true;
}

// True if the query is finished. False if it has been queued for a retry.
bool SaQueue::attempt_ended(Ticket ticket, const SaFailure* failure) {
  Pending& pending = pending_.at(ticket);
  leave_flight(pending);
  if (pending.turn == Turn::housekeeping) return housekeeping_ended(ticket, failure);
  const bool overloaded = failure != nullptr && shows_overload(*failure);
  // Only the first failure among queries that were in flight together starts a pause.
  if (overloaded && pending.pauses_when_sent == pauses_) back_off(*failure);
  if (!overloaded && (failure == nullptr || !never_left_host(*failure))) note_answer();

  const bool is_within_limit = loop().now() < std::max(pending.asked, last_answer_) + options_.sa_silence_limit();
  if (overloaded && is_within_limit && pending.turn != Turn::exclusive && pending.attempts <= options_.retries) {
    waiting_.emplace(pending.turn, ticket);
    return false;
  }
  if (failure != nullptr) log_.detail("{}", failure->message);
  pending_.erase(ticket);
  return true;
}

void SaQueue::leave_flight(Pending& pending) {
  pending.in_flight.reset();
  --(pending.turn == Turn::housekeeping ? housekeeping_in_flight_ : in_flight_);
  if (pending.turn == Turn::exclusive) exclusive_in_flight_ = false;
}

void SaQueue::note_answer() {
  last_answer_ = loop().now();
  window_ = std::min(window_ + 1, options_.sa_depth);
  if (std::exchange(pauses_in_a_row_, 0) == 0) return;
  log_.notice("{}: the SA answers again", to_string(client_.engine().port().name));
  if (on_recovery_) on_recovery_();
}

void SaQueue::back_off(const SaFailure& failure) {
  if (pauses_in_a_row_ == 0) log_.notice("backing off: {}", failure.message);
  paused_until_ = loop().now() + jitter_.around(first_pause * (1 << std::min(pauses_in_a_row_, most_doublings)));
  ++pauses_;
  ++pauses_in_a_row_;
  window_ = 1;
  resume_.start_at(paused_until_, [this] { pump(); });
}

void SaQueue::end_backoff() {
  paused_until_ = {};
  pauses_in_a_row_ = 0;
  window_ = options_.sa_depth;
  pump();
}

void SaQueue::give_up_on_old_requests() {
  const TimePoint now = loop().now();
  std::vector<Ticket> old;
  TimePoint next = now + options_.sa_silence_limit();
  for (const auto& [ticket, pending] : pending_) {
    const TimePoint limit = std::max(pending.asked, last_answer_) + options_.sa_silence_limit();
    if (limit > now) {
      next = limit;
      break;
    }
    if (!pending.in_flight) old.push_back(ticket);
  }
  for (const Ticket ticket : old) fail_one(ticket, {SaFailure::Kind::timeout, 0, "the SA does not answer"});
  give_up_is_set_ = !pending_.empty();
  if (give_up_is_set_) give_up_.start_at(next, [this] { give_up_on_old_requests(); });
}

void SaQueue::hurry(Ticket ticket) {
  if (waiting_.erase({Turn::background, ticket}) == 0) return;
  pending_.at(ticket).turn = Turn::in_order;
  waiting_.emplace(Turn::in_order, ticket);
}

void SaQueue::cancel(Ticket ticket) {
  auto removed = pending_.extract(ticket);
  if (removed.empty()) return;
  Pending& pending = removed.mapped();
  waiting_.erase({pending.turn, ticket});
  waiting_housekeeping_.erase(ticket);
  if (!pending.in_flight) return;
  client_.cancel(*pending.in_flight);
  leave_flight(pending);
  // The freed place is filled later, since the caller may be about to cancel the next queries too.
  refill_.start_after({}, [this] { pump(); });
}

void SaQueue::fail_one(Ticket ticket, const SaFailure& failure) {
  const auto found = pending_.find(ticket);
  if (found == pending_.end()) return;
  const auto fail = std::move(found->second.fail);
  cancel(ticket);
  fail(failure);
}

void SaQueue::fail_all(const std::string& why) {
  while (!pending_.empty()) fail_one(pending_.begin()->first, {SaFailure::Kind::local, 0, why});
}

}  // namespace ibx::acm
