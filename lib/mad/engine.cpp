#include "mad/engine.h"

#include <algorithm>
#include <unordered_map>

#include "mad/lane.h"

namespace ibx {
namespace {

constexpr unsigned max_retries = 100, max_costly_retries = 2, max_busy_retries = 6, max_redirects = 3;
constexpr Duration first_busy_pause = std::chrono::milliseconds(10);

// A transaction id is the low 24 bits of the request's id, then the number of the attempt. Every attempt has its own,
// since the kernel refuses one that is still in flight, and the earlier ones are still listened for.
constexpr uint32_t key_of(RequestId id) { return raw(id) & 0xffffff; }

Resend resend_for(const Request& request) {
  if (request.resend != Resend::by_method) return request.resend;
  const Method method = request.mad.get(Mad::method);
  if (method == Method::get) return Resend::early;
  return method == Method::get_table ? Resend::after_timeout : Resend::never;
}

// Where a redirect points; what it leaves at zero stays as it was. None if it names no LID.
std::optional<Endpoint> redirected(Endpoint to, const Mad& reply) {
  constexpr size_t sa_data_offset = 56, other_data_offset = 64;
  const bool sa = reply.get(Mad::mad_class) == MadClass::sa;
  const auto info = ClassPortInfo::from(Bytes(reply.bytes).subspan(sa ? sa_data_offset : other_data_offset));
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
    Exchange& added = exchanges_.try_emplace(key_of(id), id, request, std::move(completion), loop).first->second;
    added.request.resend = resend_for(request);
    Mad& mad = added.request.mad;
    if (is_smp(mad.get(Mad::mad_class)) && mad.get(Mad::m_key) == 0) mad.set(Mad::m_key, options.m_key);
    lane_of(added).enqueue(request.target, id);
    pump();
    return id;
  }

  // What has been sent keeps its place until it ends, since the node still has to work on it.
  void cancel(RequestId id) {
    Exchange* exchange = find(key_of(id));
    if (exchange == nullptr || exchange->id != id) return;
    exchange->completion = nullptr;
    if (exchange->sends == 0) remove(*exchange);
  }

  EventLoop& loop;
  Transport& transport;
  const EngineOptions options;
  EngineTally tally;
  UnsolicitedHandler unsolicited;
  std::optional<Error> lost;
  std::vector<uint8_t> kept_reply;

 private:
  // A request from submit() to its completion. BUSY and redirects begin a new round of attempts.
  struct Exchange {
    Exchange(RequestId own_id, const Request& asked, Completion done, EventLoop& event_loop)
        : id(own_id), request(asked), completion(std::move(done)), timer(event_loop) {}

    RequestId id;
    Request request;
    Completion completion;
    Timer timer;
    TimePoint round_began;
    unsigned sends = 0, sends_before_round = 0, busy_retries = 0, redirects = 0;
    bool has_slot = false, has_place = false;

    [[nodiscard]] unsigned attempts() const { return sends - sends_before_round; }
  };

  Exchange* find(uint32_t key) {
    const auto found = exchanges_.find(key);
    return found == exchanges_.end() ? nullptr : &found->second;
  }

  Lane& lane_of(const Exchange& exchange) { return is_smp(exchange.request.mad.get(Mad::mad_class)) ? smps_ : gmps_; }
  [[nodiscard]] Duration timeout_of(const Exchange& exchange) const {
    return exchange.request.timeout.value_or(options.timeout);
  }

  [[nodiscard]] unsigned retries_of(const Exchange& exchange) const {
    if (!exchange.completion || exchange.request.resend == Resend::never) return 0;
    return std::min(options.retries, exchange.request.resend == Resend::early ? max_retries : max_costly_retries);
  }

  // Early resends thin out over the first half of the timeout: by default after 20, 80, 180, 320 and 500 ms.
  Duration time_to_next_step(const Exchange& exchange) {
    const Duration timeout = timeout_of(exchange);
    const unsigned retries = retries_of(exchange);
    if (exchange.attempts() > retries || exchange.request.resend != Resend::early) return timeout;
    const Duration gap = timeout * (2 * exchange.attempts() - 1) / (2 * retries * retries);
    return std::min(timeout, std::max(gap, lane_of(exchange).shortest_resend_gap(exchange.request.target)));
  }

  void pump() {
    for (Lane* lane : {&smps_, &gmps_}) {
      while (const auto id = lane->next()) send(*find(key_of(*id)));
    }
  }

  void send(Exchange& exchange) {
    exchange.has_slot = true;
    if (exchange.sends == 0) exchange.has_place = true;
    if (exchange.attempts() == 0) exchange.round_began = loop.now();
    exchange.request.mad.set(Mad::transaction, key_of(exchange.id) << 8 | (exchange.sends++ & 0xff));
    const Result<> sent =
        lost ? Failed(*lost) : transport.send(exchange.request.to, exchange.request.mad, timeout_of(exchange));
    if (!sent) return fail_soon(exchange, sent.error());
    ++tally.sent;
    if (exchange.sends > 1) ++tally.resent;
    const Duration step = time_to_next_step(exchange);
    const Duration patience = std::min(step, lane_of(exchange).patience());
    exchange.timer.start_after(patience, [this, &exchange, rest = step - patience] { on_overdue(exchange, rest); });
  }

  void fail_soon(Exchange& exchange, const Error& why) {
    exchange.timer.start_after({}, [this, &exchange, why] { fail(exchange, MadFailure::Kind::local, 0, why.message); });
  }

  void on_overdue(Exchange& exchange, Duration time_left) {
    release_slot(exchange);
    // All unknown targets share their places, so a silent one must not keep its own.
    if (exchange.request.target.kind == Target::Kind::unknown) release_place(exchange);
    exchange.timer.start_after(time_left, [this, &exchange] { on_unanswered(exchange); });
    pump();
  }

  void on_unanswered(Exchange& exchange) {
    if (exchange.attempts() <= retries_of(exchange)) return resend(exchange);
    ++tally.timed_out;
    for (const RequestId id :
         lane_of(exchange).give_up_if_silent(exchange.request.target, loop.now() - timeout_of(exchange))) {
      Exchange& abandoned = *find(key_of(id));
      abandoned.timer.start_after({}, [this, &abandoned] { fail(abandoned, MadFailure::Kind::timeout); });
    }
    fail(exchange, MadFailure::Kind::timeout);
  }

  void resend(Exchange& exchange) {
    lane_of(exchange).enqueue_resend(exchange.id);
    pump();
  }

  void on_message(const Endpoint& from, Bytes message) override {
    const Reply reply{Mad::from(message), message};
    if (!is_response(reply.mad.get(Mad::method))) {
      if (unsolicited) unsolicited(from, reply.mad);
      return;
    }
    const auto transaction = static_cast<uint32_t>(reply.mad.get(Mad::transaction));
    Exchange* exchange = find(transaction >> 8);
    if (exchange == nullptr || exchange->sends == 0) return;
    if (reply.mad.get(Mad::mad_class) != exchange->request.mad.get(Mad::mad_class)) return;
    const unsigned attempt = (transaction - exchange->sends_before_round) & 0xff;
    if (attempt < exchange->attempts()) {
      const auto round_trip = attempt == 0 ? std::optional(loop.now() - exchange->round_began) : std::nullopt;
      lane_of(*exchange).note_answer(exchange->request.target, exchange->id, loop.now(), round_trip);
      on_reply(*exchange, reply);
    }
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
    if (reply.whole.size() < Mad::size && reply.mad.get(Mad::mad_class) != MadClass::sa) {
      return fail(exchange, MadFailure::Kind::bad_reply, 0, "it is too short");
    }
    finish(exchange, reply);
  }

  void begin_round(Exchange& exchange, Duration pause) {
    if (!exchange.completion) return finish(exchange, Reply());
    exchange.sends_before_round = exchange.sends;
    lane_of(exchange).withdraw(exchange.request.target, exchange.id);
    release_slot(exchange);
    exchange.timer.start_after(pause, [this, &exchange] { resend(exchange); });
    pump();
  }

  void on_port_lost(const Error& why) override {
    lost = why;
    for (auto& [key, exchange] : exchanges_) {
      if (exchange.sends > 0) fail_soon(exchange, why);
    }
  }

  void fail(Exchange& exchange, MadFailure::Kind kind, uint16_t status = 0, std::string detail = {}) {
    finish(exchange,
           tl::unexpected(MadFailure{kind, exchange.request.mad.get(Mad::mad_class), status, std::move(detail)}));
  }

  // The completion runs before the freed slot is filled, so that it can cancel what its answer makes needless.
  void finish(Exchange& exchange, const MadResult<Reply>& result) {
    const Completion completion = std::move(exchange.completion);
    remove(exchange);
    if (completion) completion(result);
    pump();
  }

  void remove(Exchange& exchange) {
    lane_of(exchange).withdraw(exchange.request.target, exchange.id);
    release_slot(exchange);
    release_place(exchange);
    exchanges_.erase(key_of(exchange.id));
  }

  void release_slot(Exchange& exchange) {
    if (std::exchange(exchange.has_slot, false)) lane_of(exchange).release_slot();
  }
  void release_place(Exchange& exchange) {
    if (std::exchange(exchange.has_place, false)) lane_of(exchange).release_place(exchange.request.target);
  }

  Lane smps_{options.max_smps, options.smps_per_node};
  Lane gmps_{options.max_gmps, options.gmps_per_node};
  std::unordered_map<uint32_t, Exchange> exchanges_;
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
const EngineTally& Engine::tally() const { return core_->tally; }

}  // namespace ibx
