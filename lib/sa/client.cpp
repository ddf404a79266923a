#include "sa/client.h"

#include "mad/key_ring.h"
#include "wire/sa_records.h"

namespace ibx {
namespace {

// A burst of queries shares one reading of the port, which costs far more than a query does.
constexpr auto port_reading_lifetime = std::chrono::milliseconds(100);

// A table that does not come in time was lost or is large. Asking once more, and waiting longer, serves both cases;
// asking often would only add to the SA's load.
constexpr int slow_table_factor = 4;

// What a failure's message needs to know of its call.
struct CallSummary {
  std::string_view attribute_name;
  Method method;
  Lid sm_lid;
  bool keyed;
  TimePoint asked;
  bool is_probed;
};

tl::unexpected<SaFailure> sa_failure(SaFailure::Kind kind, std::string message, uint16_t status = 0) {
  return tl::make_unexpected(SaFailure{kind, status, std::move(message)});
}

std::string_view hint_for_status(const CallSummary& summary, uint16_t status) {
  const bool may_need_trust = status == sa_status::denied ||
                              (status == sa_status::invalid_request && summary.attribute_name == "PKeyTableRecord");
  return may_need_trust && !summary.keyed ? "; it tells this only to those who give its SM_Key" : "";
}

tl::unexpected<SaFailure> explain(const MadFailure& failure, const CallSummary& summary, const LocalPort& port,
                                  bool sa_is_up) {
  using Kind = SaFailure::Kind;
  const std::string what = fmt::format("{} {} the SA at LID {} through {}: {}", summary.attribute_name,
                                       summary.method == Method::set ? "for" : "from", raw(summary.sm_lid),
                                       to_string(port.name), describe(failure));
  switch (failure.kind) {
    case MadFailure::Kind::timeout:
      if (sa_is_up) {
        return sa_failure(Kind::timeout, fmt::format("{}; the SA is up, but drops this query: {}", what,
                                                     summary.keyed ? "the SM_Key may be wrong"
                                                                   : "it may answer only trusted ones, so give its "
                                                                     "key as sa_key in ibdiag.conf"));
      }
      return sa_failure(Kind::timeout,
                        fmt::format("{}; {}the SM may have stopped, be in its first sweep or be overloaded", what,
                                    summary.keyed && !summary.is_probed ? "the SM_Key may be wrong, or " : ""));
    case MadFailure::Kind::busy:
      return sa_failure(Kind::busy, what + "; the SM is overloaded, so try again later", mad_status::busy);
    case MadFailure::Kind::status:
      return sa_failure(Kind::status, what + std::string(hint_for_status(summary, failure.status)), failure.status);
    case MadFailure::Kind::local:
      return sa_failure(Kind::local, what);
    default:
      return sa_failure(Kind::bad_reply, what);
  }
}

MadResult<RecordSlices> records_in(const MadResult<Reply>& reply, Method asked, size_t record_size) {
  if (!reply) return tl::make_unexpected(reply.error());
  auto slices = RecordSlices::find(reply->whole, record_size);
  if (slices && asked != Method::get_table && slices->size() == 0) slices = fail("it holds no record");
  if (slices) return *slices;
  return tl::make_unexpected(MadFailure{MadFailure::Kind::bad_reply, MadClass::sa, 0, slices.error().message});
}

// A copy of guid2lid may be older than the SA's answer.
void teach_lids(const RecordSlices& records, Engine& engine) {
  KeyRing& keys = engine.keys();
  keys.keep_fresh(engine.loop().now());
  for (size_t at = 0; keys.has_m_keys() && at < records.size(); ++at) {
    const auto node = NodeRecord::from(records[at]);
    keys.learn(node.get(NodeRecord::port_guid), node.get(NodeRecord::lid));
  }
}

}  // namespace

std::string_view to_string(SaFailure::Kind kind) {
  switch (kind) {
    case SaFailure::Kind::no_sm:
      return "no_sm";
    case SaFailure::Kind::timeout:
      return "timeout";
    case SaFailure::Kind::busy:
      return "busy";
    case SaFailure::Kind::status:
      return "status";
    case SaFailure::Kind::bad_reply:
      return "bad_reply";
    case SaFailure::Kind::local:
      break;
  }
  return "local";
}

SaClient::SaClient(Engine& engine, const SaSettings& settings)
    : engine_(engine), settings_(settings), port_fresh_until_(engine.loop().now() + port_reading_lifetime) {}

SaClient::~SaClient() {
  while (!pending_.empty()) cancel(pending_.begin()->first);
  if (probe_) engine_.cancel(*probe_);
}

void SaClient::cancel(SaCallId id) {
  const auto call = pending_.extract(id);
  if (call.empty()) return;
  if (const auto* request = std::get_if<RequestId>(&call.mapped())) engine_.cancel(*request);
  if (const auto* timer = std::get_if<EventLoop::TimerId>(&call.mapped())) engine_.loop().cancel(*timer);
}

SaResult<Endpoint> SaClient::locate() {
  if (const TimePoint now = engine_.loop().now(); settings_.reads_port && now >= port_fresh_until_) {
    const auto refreshed = engine_.transport().refresh();
    if (!refreshed) return sa_failure(SaFailure::Kind::local, refreshed.error().message);
    port_fresh_until_ = now + port_reading_lifetime;
  }
  const LocalPort& port = engine_.port();
  const Lid lid = settings_.sm_lid.value_or(port.sm_lid);
  if (port.active() && is_unicast(lid)) return Endpoint{.lid = lid, .sl = port.sm_sl};

  port_fresh_until_ = {};
  const std::string name = to_string(port.name);
  if (!port.link_up()) return sa_failure(SaFailure::Kind::no_sm, fmt::format("no SM: the link of {} is down", name));
  return sa_failure(SaFailure::Kind::no_sm,
                    fmt::format("no SM has set up {} (state {}, SM LID {}); start a subnet manager such as opensm",
                                name, to_string(port.state), raw(lid)));
}

SaCallId SaClient::submit(const Call& call, const SaCallOptions& options, Found found) {
  const SaCallId id{++calls_made_};
  const auto sa = locate();
  if (!sa) {
    pending_[id] = engine_.loop().after({}, [this, id, failure = sa.error(), found = std::move(found)] {
      pending_.erase(id);
      found(tl::make_unexpected(failure));
    });
    return id;
  }

  Mad mad = Mad::request(MadClass::sa, call.method, call.attribute, call.modifier);
  mad.set(sa_mad::sm_key, settings_.sm_key).set(sa_mad::component_mask, call.mask).set_bytes(sa_mad::data, call.record);
  Request request{*sa, mad, Target::service(), options.resend, options.timeout};
  const bool second_chance = call.method == Method::get_table && options.resend == Resend::by_method &&
                             !options.timeout && engine_.options().retries > 0;
  if (second_chance) request.resend = Resend::never;

  // A caller that sets the pace itself, as a daemon does, wants no further load on the SA.
  const bool is_probed = settings_.reads_port && !options.timeout && options.resend == Resend::by_method;
  const CallSummary summary{call.name, call.method, sa->lid, settings_.sm_key != 0, engine_.loop().now(), is_probed};
  if (is_probed && !std::exchange(is_probe_due_, true)) {
    probe_timer_.start_after(engine_.options().timeout * 3 / 4, [this, sa = *sa] { probe(sa); });
  }
  send(id, request, second_chance,
       [this, summary, size = call.record.size(), found = std::move(found)](const MadResult<Reply>& reply) {
         const auto records = records_in(reply, summary.method, size);
         if (pending_.empty()) {
           probe_timer_.cancel();
           is_probe_due_ = false;
         }
         if (!records)
           return found(explain(records.error(), summary, engine_.port(), probe_answered_ >= summary.asked));
         if (summary.attribute_name == NodeRecord::attribute_name) teach_lids(*records, engine_);
         found(*records);
       });
  return id;
}

void SaClient::probe(const Endpoint& sa) {
  is_probe_due_ = false;
  if (pending_.empty() || probe_) return;
  const Request request{sa, Mad::request(MadClass::sa, Method::get, ClassPortInfo::id), Target::service(),
                        Resend::never};
  probe_ = engine_.submit(request, [this](const MadResult<Reply>& reply) {
    probe_.reset();
    if (reply) probe_answered_ = engine_.loop().now();
  });
}

void SaClient::send(SaCallId id, const Request& request, bool second_chance, Completion completion) {
  auto again = second_chance ? std::make_shared<Request>(request) : nullptr;
  pending_[id] = engine_.submit(
      request, [this, id, again = std::move(again), completion = std::move(completion)](const MadResult<Reply>& reply) {
        if (again && !reply && reply.error().kind == MadFailure::Kind::timeout) {
          again->timeout = engine_.options().timeout * slow_table_factor;
          return send(id, *again, false, completion);
        }
        pending_.erase(id);
        completion(reply);
      });
}

}  // namespace ibx
