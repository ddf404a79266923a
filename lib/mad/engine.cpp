#include "mad/engine.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "mad/key_ring.h"
#include "mad/send_queue.h"
#include "wire/class_facts.h"

namespace ibx {
namespace {

constexpr unsigned max_retries = 100, max_costly_retries = 2, max_busy_retries = 6, max_redirects = 3;
constexpr Duration first_busy_pause = std::chrono::milliseconds(10);
// An early attempt is awaited for at least this part of the timeout: by default 20 ms.
constexpr int brief_waits_per_timeout = 50;

// A transaction id is the low 24 bits of the request's id, then the number of the attempt. Every attempt has its own,
// since the kernel refuses one that is still in flight, and an earlier one may still be answered.
constexpr uint32_t key_of(RequestId id) { return raw(id) & 0xffffff; }

Resend resend_for(const Request& request) {
  if (request.resend != Resend::by_method) return request.resend;
  const Method method = request.mad.get(Mad::method);
  if (method == Method::get && facts_of(request.mad.get(Mad::mad_class)).resend_early) return Resend::early;
  return method == Method::get || method == Method::get_table ? Resend::after_timeout : Resend::never;
}

// Where a redirect points; what it leaves at zero stays as it was. None if it names no LID.
std::optional<Endpoint> redirected(Endpoint to, const Mad& reply) {
  const auto info = ClassPortInfo::from(Bytes(reply.bytes).subspan(facts_of(reply.get(Mad::mad_class)).data_offset));
  const Gid gid = Gid::from_bytes(info.get_bytes(ClassPortInfo::redirect_gid).data());
  to.lid = info.get(ClassPortInfo::redirect_lid);
  to.sl = info.get(ClassPortInfo::redirect_sl);
  if (gid.prefix != 0 && to.gid) to.gid = gid;
  if (const auto qp = info.get(ClassPortInfo::redirect_qp); qp != 0) to.qp = qp;
  if (const auto qkey = info.get(ClassPortInfo::redirect_qkey); qkey != 0) to.qkey = qkey;
  if (const auto pkey = info.get(ClassPortInfo::redirect_pkey); pkey != 0) to.pkey = pkey;
  return is_unicast(to.lid) ? std::optional(to) : std::nullopt;
}

}  // namespace

class Engine::Core final : Transport::Receiver {
 public:
  Core(EventLoop& event_loop, Transport& port, const EngineOptions& chosen)
      : loop(event_loop), transport(port), options(chosen) {
    transport.set_receiver(this);
  }
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() { transport.set_receiver(nullptr); }

  RequestId submit(const Request& request, Completion completion) {
    RequestId id{++last_id_};
    while (exchanges_.contains(key_of(id))) id = RequestId{++last_id_};
    Exchange& added = *(exchanges_[key_of(id)] = std::make_unique<Exchange>(id, request, std::move(completion), loop));
    added.request.resend = resend_for(request);
    if (const Result<> keyed = give_m_key(added); !keyed) {
      fail_soon(added, {"not asked, because its M_Key is unknown: " + keyed.error().message}, MadFailure::Kind::no_key);
      return id;
    }
    added.is_queued = true;
    queue_of(added).enqueue(request.target, id);
    pump();
    return id;
  }

  // A request that has been sent keeps its place in its target's limit until the answer is due, since the node still
  // has to work on it.
  void cancel(RequestId id) {
    Exchange* exchange = find(key_of(id));
    if (exchange == nullptr || exchange->id != id) return;
    exchange->completion = nullptr;
    if (exchange->sends == 0) return remove(*exchange);
    // The freed place is filled later, since the caller may be about to cancel the next requests too.
    if (leave_queue(*exchange)) {
      exchange->timer.start_after({}, [this, exchange] { finish(*exchange, Reply()); });
    }
  }

  EventLoop& loop;
  Transport& transport;
  const EngineOptions options;
  KeyRing keys{options, transport};
  EngineTally tally;
  UnsolicitedHandler unsolicited;
  std::optional<Error> lost;
  std::vector<uint8_t> kept_reply;

 private:
  using Wait = KernelWindow::Wait;

  // A request from submit() to its completion. BUSY and redirects begin a new round of attempts.
  struct Exchange {
    Exchange(RequestId own_id, const Request& asked, Completion done, EventLoop& event_loop)
        : id(own_id), request(asked), completion(std::move(done)), timer(event_loop) {}

    RequestId id;
    Request request;
    Completion completion;
    Timer timer;
    TimePoint round_began, last_sent;
    Duration first_kernel_timeout{};  // of this round
    Duration wait_when_overdue{};     // of the last attempt
    unsigned sends = 0, sends_before_round = 0, busy_retries = 0, redirects = 0;
    bool is_queued = false, in_flight = false, at_target = false;
    bool may_meet_lock = false;

    [[nodiscard]] unsigned attempts() const { return sends - sends_before_round; }
  };

  Result<> give_m_key(Exchange& exchange) {
    Request& request = exchange.request;
    if (!is_smp(request.mad.get(Mad::mad_class)) || request.mad.get(Mad::m_key) != 0) return {};
    keys.keep_fresh(loop.now());
    request.mad.set(Mad::m_key, IBX_TRY(keys.m_key_for(request)));
    // Each attempt would be one more violation.
    exchange.may_meet_lock = keys.expects_lock() && request.mad.get(Mad::hop_count) != 0;
    if (exchange.may_meet_lock) request.resend = Resend::never;
    return {};
  }

  Exchange* find(uint32_t key) {
    const auto found = exchanges_.find(key);
    return found == exchanges_.end() ? nullptr : found->second.get();
  }

  SendQueue& queue_of(MadClass mad_class) {
    const auto found = queues_.find(without_routing(mad_class));
    if (found != queues_.end()) return found->second;
    const unsigned most_in_flight = is_smp(mad_class) ? options.max_smps : options.max_gmps;
    const unsigned most_in_kernel =
        is_smp(mad_class) ? options.max_unanswered_smps : std::numeric_limits<unsigned>::max();
    SharedWindow* const shared = transport.shared_window(mad_class);
    const auto added =
        queues_.try_emplace(without_routing(mad_class), facts_of(mad_class), most_in_flight, most_in_kernel, shared);
    return added.first->second;
  }
  SendQueue& queue_of(const Exchange& exchange) { return queue_of(exchange.request.mad.get(Mad::mad_class)); }

  [[nodiscard]] Duration timeout_of(const Exchange& exchange) const {
    return exchange.request.timeout.value_or(options.timeout);
  }

  [[nodiscard]] unsigned retries_of(const Exchange& exchange) const {
    if (exchange.request.resend == Resend::never) return 0;
    return std::min(options.retries, exchange.request.resend == Resend::early ? max_retries : max_costly_retries);
  }

  // Early resends thin out over the first half of the timeout: by default after 20, 80, 180, 320 and 500 ms.
  Duration time_to_next_step(const Exchange& exchange) {
    const Duration timeout = timeout_of(exchange);
    const unsigned retries = retries_of(exchange);
    if (exchange.attempts() > retries || exchange.request.resend != Resend::early) return timeout;
    const Duration gap = timeout * (2 * exchange.attempts() - 1) / (2 * retries * retries);
    return std::min(timeout, std::max(gap, queue_of(exchange).shortest_resend_gap(exchange.request.target)));
  }

  // How long the next attempt must be awaited.
  [[nodiscard]] Wait wait_needed(const Exchange& exchange) const {
    const bool another_follows_soon =
        exchange.request.resend == Resend::early && exchange.attempts() < retries_of(exchange);
    return another_follows_soon ? Wait::brief : Wait::whole_timeout;
  }

  // A lost attempt occupies the kernel's window until this timeout ends, so early attempts get a short one when the
  // window is crowded. A slow node still gets the whole timeout on the last attempt. After that its measured round trip
  // is used.
  Duration next_kernel_timeout(const Exchange& exchange) {
    const Duration timeout = timeout_of(exchange);
    SendQueue& queue = queue_of(exchange);
    if (wait_needed(exchange) == Wait::whole_timeout || queue.kernel().can_spare_long_wait(exchange.attempts() == 0)) {
      return timeout;
    }
    return std::clamp(2 * queue.shortest_resend_gap(exchange.request.target), timeout / brief_waits_per_timeout,
                      timeout);
  }

  void pump() {
    const TimePoint now = loop.now();
    TimePoint room_at = TimePoint::max();
    for (auto& [mad_class, queue] : queues_) {
      // Once the port is lost the window is emptied, so that waiting requests fail at once.
      queue.kernel().forget_expired(lost ? TimePoint::max() : now);
      while (const auto id = queue.next(now)) send(*find(key_of(*id)));
      if (queue.waits_for_kernel()) room_at = std::min(room_at, queue.kernel().next_expiry());
      room_at = std::min(room_at, queue.kernel().next_review());
    }
    // The timer is only ever moved earlier. A needless wake-up is cheaper than setting it for each MAD.
    if (room_at >= kernel_timer_due_) return;
    kernel_timer_due_ = room_at;
    kernel_timer_.start_at(room_at, [this] {
      kernel_timer_due_ = TimePoint::max();
      pump();
    });
  }

  void send(Exchange& exchange) {
    SendQueue& queue = queue_of(exchange);
    const Duration kernel_timeout = next_kernel_timeout(exchange);
    exchange.is_queued = false;
    exchange.in_flight = true;
    exchange.last_sent = loop.now();
    if (exchange.sends == 0) exchange.at_target = true;
    if (exchange.attempts() == 0) {
      exchange.round_began = exchange.last_sent;
      exchange.first_kernel_timeout = kernel_timeout;
    }
    const uint32_t transaction = key_of(exchange.id) << 8 | (exchange.sends++ & 0xff);
    exchange.request.mad.set(Mad::transaction, transaction);
    const Result<> sent =
        lost ? Failed(*lost) : transport.send(exchange.request.to, exchange.request.mad, kernel_timeout);
    if (!sent) return fail_soon(exchange, sent.error());
    // The kernel's timeout began during the write, which on a busy host can be long after `last_sent`.
    const TimePoint written = loop.now();
    queue.kernel().note_sent(transaction, written + kernel_timeout,
                             kernel_timeout < timeout_of(exchange) ? Wait::brief : Wait::whole_timeout);
    ++tally.sent;
    if (exchange.sends > 1) ++tally.resent;
    const Duration step = time_to_next_step(exchange);
    const Duration overdue = std::min(step, queue.overdue_after());
    exchange.wait_when_overdue = step - overdue;
    exchange.timer.start_at(written + overdue, [this, &exchange] { on_overdue(exchange); });
  }

  void fail_soon(Exchange& exchange, const Error& why, MadFailure::Kind kind = MadFailure::Kind::local) {
    exchange.timer.start_after({}, [this, &exchange, why, kind] { fail(exchange, kind, 0, why.message); });
  }

  void on_overdue(Exchange& exchange) {
    leave_flight(exchange);
    // All unknown targets share one limit, so a silent one must not go on counting.
    if (exchange.request.target.kind == Target::Kind::unknown) leave_target(exchange);
    exchange.timer.start_after(exchange.wait_when_overdue, [this, &exchange] { on_unanswered(exchange); });
    pump();
  }

  void on_unanswered(Exchange& exchange) {
    // One that was cancelled was not awaited in full, so it says nothing about its node.
    if (!exchange.completion || exchange.attempts() <= retries_of(exchange)) return resend(exchange);
    ++tally.timed_out;
    for (const RequestId id :
         queue_of(exchange).give_up_if_silent(exchange.request.target, loop.now() - timeout_of(exchange))) {
      Exchange& abandoned = *find(key_of(id));
      abandoned.timer.start_after({}, [this, &abandoned] { fail(abandoned, MadFailure::Kind::timeout); });
    }
    if (!exchange.may_meet_lock) return fail(exchange, MadFailure::Kind::timeout);
    fail(exchange, MadFailure::Kind::no_key, 0,
         "no answer, on a fabric that is locked; " + std::string(how_to_give_keys));
  }

  void resend(Exchange& exchange) {
    if (!exchange.completion) return finish(exchange, Reply());
    exchange.is_queued = true;
    queue_of(exchange).enqueue_resend(exchange.id, wait_needed(exchange));
    pump();
  }

  void on_message(const Endpoint& from, Bytes message) override {
    const Reply reply{Mad::from(message), message};
    if (!is_response(reply.mad.get(Mad::method))) {
      if (unsolicited) unsolicited(from, reply.mad);
      return;
    }
    const auto transaction = static_cast<uint32_t>(reply.mad.get(Mad::transaction));
    const MadClass mad_class = reply.mad.get(Mad::mad_class);
    const bool made_room = queue_of(mad_class).kernel().note_answer(transaction);
    Exchange* exchange = find(transaction >> 8);
    if (exchange != nullptr && mad_class == exchange->request.mad.get(Mad::mad_class)) {
      const unsigned attempt = (transaction - exchange->sends_before_round) & 0xff;
      if (attempt < exchange->attempts()) {
        queue_of(mad_class).note_answer(exchange->request.target, exchange->id, loop.now(),
                                        round_trip_of(*exchange, attempt));
        return on_reply(*exchange, reply);
      }
    }
    if (made_room) pump();
  }

  // The round trip that this answer shows, or none if the first attempt was lost. If a later attempt took longer than
  // the first one's kernel timeout, the node is slow and nothing was lost.
  [[nodiscard]] std::optional<Duration> round_trip_of(const Exchange& exchange, unsigned answered_attempt) const {
    if (answered_attempt == 0) return loop.now() - exchange.round_began;
    const Duration at_least = loop.now() - exchange.last_sent;
    return at_least > exchange.first_kernel_timeout ? std::optional(at_least) : std::nullopt;
  }

  void on_reply(Exchange& exchange, const Reply& reply) {
    const uint16_t status = reply.mad.status();
    if ((status & mad_status::busy) != 0) {
      if (exchange.busy_retries == max_busy_retries) return fail(exchange, MadFailure::Kind::busy, status);
      return begin_round(exchange, first_busy_pause * (1U << exchange.busy_retries++));
    }
    if ((status & mad_status::redirect) != 0 && !is_smp(reply.mad.get(Mad::mad_class))) {
      const std::optional<Endpoint> to = redirected(exchange.request.to, reply.mad);
      if (!to) return fail(exchange, MadFailure::Kind::bad_reply, status, "a redirect that names no LID");
      if (exchange.redirects++ == max_redirects) return fail(exchange, MadFailure::Kind::too_many_redirects, status);
      exchange.request.to = *to;
      return begin_round(exchange, {});
    }
    if (status != 0) return fail(exchange, MadFailure::Kind::status, status);
    if (reply.mad.get(Mad::attribute) != exchange.request.mad.get(Mad::attribute)) {
      return fail(exchange, MadFailure::Kind::bad_reply, 0, "it is about another attribute");
    }
    if (reply.whole.size() < Mad::size && !facts_of(reply.mad.get(Mad::mad_class)).rmpp) {
      return fail(exchange, MadFailure::Kind::bad_reply, 0, "it is too short");
    }
    if (is_smp(reply.mad.get(Mad::mad_class))) keys.learn(exchange.request, reply.mad);
    finish(exchange, reply);
  }

  void begin_round(Exchange& exchange, Duration pause) {
    if (!exchange.completion) return finish(exchange, Reply());
    exchange.sends_before_round = exchange.sends;
    leave_queue(exchange);
    leave_flight(exchange);
    exchange.timer.start_after(pause, [this, &exchange] { resend(exchange); });
    pump();
  }

  void on_port_lost(const Error& why) override {
    lost = why;
    for (auto& [key, exchange] : exchanges_) {
      if (exchange->sends > 0) fail_soon(*exchange, why);
    }
    pump();
  }

  void fail(Exchange& exchange, MadFailure::Kind kind, uint16_t status = 0, std::string detail = {}) {
    finish(exchange,
           tl::unexpected(MadFailure{kind, exchange.request.mad.get(Mad::mad_class), status, std::move(detail)}));
  }

  // The completion runs before the next request is sent, so that it can cancel what its answer makes needless.
  void finish(Exchange& exchange, const MadResult<Reply>& result) {
    const Completion completion = std::move(exchange.completion);
    remove(exchange);
    if (completion) completion(result);
    pump();
  }

  void remove(Exchange& exchange) {
    leave_queue(exchange);
    leave_flight(exchange);
    leave_target(exchange);
    exchanges_.erase(key_of(exchange.id));
  }

  // Whether it was waiting for its turn.
  bool leave_queue(Exchange& exchange) {
    return std::exchange(exchange.is_queued, false) &&
           queue_of(exchange).withdraw(exchange.request.target, exchange.id);
  }

  void leave_flight(Exchange& exchange) {
    if (std::exchange(exchange.in_flight, false)) queue_of(exchange).leave_flight();
  }
  void leave_target(Exchange& exchange) {
    if (std::exchange(exchange.at_target, false)) queue_of(exchange).leave_target(exchange.request.target);
  }

  std::map<MadClass, SendQueue> queues_;
  Timer kernel_timer_{loop};
  TimePoint kernel_timer_due_ = TimePoint::max();
  boost::unordered_flat_map<uint32_t, std::unique_ptr<Exchange>> exchanges_;
  uint64_t last_id_ = 0;
};

Engine::Engine(EventLoop& loop, Transport& transport, const EngineOptions& options)
    : core_(std::make_unique<Core>(loop, transport, options)) {}

Engine::~Engine() = default;

RequestId Engine::submit(const Request& request, Completion completion) {
  return core_->submit(request, std::move(completion));
}

void Engine::cancel(RequestId id) { core_->cancel(id); }

MadResult<Reply> Engine::call(const Request& request) {
  return wait_for<MadResult<Reply>>(loop(), [&](auto done) {
    submit(request, [this, done](MadResult<Reply> result) {
      if (result) {
        core_->kept_reply.assign(result->whole.begin(), result->whole.end());
        result->whole = core_->kept_reply;
      }
      done(std::move(result));
    });
  });
}

void Engine::on_unsolicited(UnsolicitedHandler handler) { core_->unsolicited = std::move(handler); }
Result<> Engine::respond(const Endpoint& to, const Mad& response) { return transport().send(to, response, {}); }
const std::optional<Error>& Engine::port_lost() const { return core_->lost; }
EventLoop& Engine::loop() const { return core_->loop; }
Transport& Engine::transport() const { return core_->transport; }
const EngineOptions& Engine::options() const { return core_->options; }
KeyRing& Engine::keys() const { return core_->keys; }
const EngineTally& Engine::tally() const { return core_->tally; }

}  // namespace ibx
