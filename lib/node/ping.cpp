#include "node/ping.h"

#include <sys/utsname.h>

#include <algorithm>

namespace ibx {
namespace {

constexpr Mad::Field<> pong_host{"Data", 320, 1728};

}  // namespace

Pinger::Pinger(Engine& engine, const Endpoint& to, const PingOptions& options, Observer observer)
    : to_(to), options_(options), observer_(std::move(observer)), next_(engine.loop()), batch_(engine) {
  send_after({});
}

bool Pinger::finished() const { return tally_.received + tally_.lost == options_.count || batch_.engine().port_lost(); }

void Pinger::send_after(Duration delay) {
  if (!finished()) next_.start_after(delay, [this] { send(); });
}

void Pinger::send() {
  const Request request{.to = to_,
                        .mad = Mad::request(MadClass::ping, Method::get, 0).set(Mad::oui, options_.oui),
                        .target = Target::service(),
                        .resend = Resend::never};
  ++tally_.sent;
  const EventLoop& loop = batch_.engine().loop();
  batch_.submit(request, [this, &loop, began = loop.now()](const MadResult<Reply>& reply) {
    take(reply.map([&](const Reply& answer) {
      return Pong{std::string(text_in(answer.mad.get_bytes(pong_host))), loop.now() - began};
    }));
  });
}

void Pinger::take(const MadResult<Pong>& pong) {
  if (pong) {
    const bool is_first = ++tally_.received == 1;
    if (is_first) tally_.host = pong->host;
    tally_.shortest = is_first ? pong->round_trip : std::min(tally_.shortest, pong->round_trip);
    tally_.longest = std::max(tally_.longest, pong->round_trip);
    tally_.total += pong->round_trip;
  } else {
    ++tally_.lost;
  }
  observer_(pong);
  send_after(options_.pause);
}

Result<> serve_pings(Engine& engine, uint32_t oui, const std::string& host) {
  Transport& transport = engine.transport();
  IBX_TRY(oui == facts_of(MadClass::ping).oui ? transport.serve(MadClass::ping, Method::get)
                                              : transport.serve_under_oui(MadClass::ping, Method::get, oui));
  engine.on_unsolicited([&engine, oui, host](const Endpoint& from, const Mad& ping) {
    if (ping.get(Mad::mad_class) != MadClass::ping || ping.get(Mad::method) != Method::get) return;
    Mad pong = Mad::request(MadClass::ping, Method::get_response, ping.get(Mad::attribute), ping.get(Mad::modifier));
    pong.set(Mad::transaction, ping.get(Mad::transaction)).set(Mad::oui, oui).set_bytes(pong_host, bytes_of(host));
    (void)engine.respond(from, pong);  // the client counts it as lost
  });
  return {};
}

std::string host_and_domain() {
  utsname names{};
  uname(&names);
  const std::string_view host = names.nodename, domain = names.domainname;
  return fmt::format("{}{}{}", host, domain.empty() ? "" : ".", domain);
}

}  // namespace ibx
