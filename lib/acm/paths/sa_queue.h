#pragma once

#include <functional>
#include <map>
#include <set>

#include "acm/paths/jitter.h"
#include "acm/settings/log.h"
#include "acm/settings/options.h"
#include "sa/client.h"
#include "wire/acm.h"
#include "wire/sa_path.h"

namespace ibx::acm {

// What a client is told of a failure.
Status status_for(const SaFailure& failure);

// All of one port's questions to the SA, paced for a fabric in which every host asks at the same moment.
//
// At most sa_depth are in flight, and no more than the kernel's window takes. An overloaded OpenSM drops requests
// without a word, so after silence or BUSY the queue pauses, for longer each time, then starts again from one in
// flight. A question fails when its retries are used up, or when the SA has answered nothing at all for
// Options::sa_silence_limit() while it waited. Housekeeping queries (joins, subscriptions) have their own window and
// cause no pause, since an SA may always drop some kinds of query while it answers the rest. Completions run from the
// event loop.
class SaQueue {
 public:
  enum class Turn : uint8_t {
    exclusive,  // goes first and is not retried; the rest wait, as it may answer them too
    in_order,
    background,    // no client waits for it
    housekeeping,  // has its own window, and its timeouts pause nothing
  };
  enum class Ticket : uint64_t {};

  SaQueue(Engine& engine, const Options& options, const Log& log);

  // `on_sent` runs when it is first sent, if ever.
  template <typename Record>
  Ticket get(const SaQuery<Record>& query, Turn turn, std::type_identity_t<SaClient::Done<Record>> done,
             EventLoop::Action on_sent = {}) {
    return add<Record>(&SaClient::get<Record>, query, turn, std::move(done), std::move(on_sent));
  }

  template <typename Record>
  Ticket get_table(const SaQuery<Record>& query, Turn turn,
                   std::type_identity_t<SaClient::Done<std::vector<Record>>> done, EventLoop::Action on_sent = {}) {
    return add<std::vector<Record>>(&SaClient::get_table<Record>, query, turn, std::move(done), std::move(on_sent));
  }

  // Only for changes that can be repeated without harm.
  template <typename Record>
  Ticket set(const SaQuery<Record>& change, Turn turn, std::type_identity_t<SaClient::Done<Record>> done) {
    return add<Record>(&SaClient::set<Record>, change, turn, std::move(done), {});
  }

  // Leaves a multicast group. The answer is ignored.
  void remove(const SaQuery<McMemberRecord>& membership);

  // Moves a question from Turn::background to Turn::in_order.
  void hurry(Ticket ticket);
  // Its completion will not run.
  void cancel(Ticket ticket);
  // Runs every completion now, with a failure.
  void fail_all(const std::string& why);
  // Ends the pause, for when another SM has taken over from the silent one.
  void end_backoff();
  // Runs when the SA answers after a silence, in which it may have been restarted.
  void on_recovery(EventLoop::Action action) { on_recovery_ = std::move(action); }

  [[nodiscard]] size_t size() const { return pending_.size(); }
  [[nodiscard]] bool has_housekeeping() const { return housekeeping_in_flight_ > 0 || !waiting_housekeeping_.empty(); }
  [[nodiscard]] EventLoop& loop() const { return client_.engine().loop(); }

 private:
  struct Pending {
    Turn turn;
    std::function<SaCallId(const SaCallOptions&)> send;
    std::function<void(const SaFailure&)> fail;
    EventLoop::Action on_sent;
    TimePoint asked{};
    unsigned attempts = 0;
    uint64_t pauses_when_sent = 0;
    std::optional<SaCallId> in_flight{};
  };

  template <typename Answer, typename Call, typename Query>
  Ticket add(Call method, const Query& query, Turn turn, SaClient::Done<Answer> done, EventLoop::Action on_sent) {
    const Ticket ticket{++tickets_};
    const auto finish = std::make_shared<SaClient::Done<Answer>>(std::move(done));
    const auto send = [this, method, query, ticket, finish](const SaCallOptions& options) {
      const auto on_answer = [this, ticket, finish](SaResult<Answer> answer) {
        if (attempt_ended(ticket, answer ? nullptr : &answer.error())) (*finish)(std::move(answer));
        pump();
      };
      return std::invoke(method, client_, query, on_answer, options);
    };
    const auto fail = [finish](const SaFailure& failure) { (*finish)(tl::make_unexpected(failure)); };
    enqueue(ticket, {turn, send, fail, std::move(on_sent)});
    return ticket;
  }

  void enqueue(Ticket ticket, Pending pending);
  void pump();
  void launch(Pending& pending);
  bool housekeeping_ended(Ticket ticket, const SaFailure* failure);
  bool attempt_ended(Ticket ticket, const SaFailure* failure);
  void leave_flight(Pending& pending);
  void note_answer();
  void back_off(const SaFailure& failure);
  void give_up_on_old_requests();
  void fail_one(Ticket ticket, const SaFailure& failure);

  SaClient client_;
  const Options& options_;
  const Log& log_;
  Jitter jitter_;
  EventLoop::Action on_recovery_;

  std::map<Ticket, Pending> pending_;  // so the oldest first
  std::set<std::pair<Turn, Ticket>> waiting_;
  std::set<Ticket> waiting_housekeeping_;
  uint64_t tickets_ = 0;
  unsigned in_flight_ = 0, housekeeping_in_flight_ = 0;
  bool exclusive_in_flight_ = false;

  unsigned window_;
  uint64_t pauses_ = 0;
  unsigned pauses_in_a_row_ = 0;
  TimePoint paused_until_{}, last_answer_{};
  Timer resume_, refill_, give_up_;
  bool give_up_is_set_ = false;
};

}  // namespace ibx::acm
