#include "acm/service/served_port.h"

#include <algorithm>

#include "acm/settings/route_file.h"
#include "base/file.h"

namespace ibx::acm {
namespace {

constexpr uint8_t opensm_subnet_timeout = 18;
constexpr uint32_t sa_supports_qos = 0x2;  // in its CapabilityMask2
constexpr size_t max_route_file_size = 1024 * mebibyte;

bool gives_same_paths(const LocalPort& a, const LocalPort& b) {
  const auto facts = [](const LocalPort& port) {
    return std::tie(port.state, port.rate, port.gid, port.lid, port.lmc, port.sm_lid, port.sm_sl, port.pkeys);
  };
  return facts(a) == facts(b);
}

Result<RouteDump> read_routes_from(const LocalPort& port, const std::string& path, Warnings& warnings) {
  const std::string text = IBX_TRY(read_file(path, max_route_file_size));
  RouteDump dump = IBX_TRY(parse_route_file(text, path, std::array{port.gid.guid}, warnings));
  const auto own = dump.sections.find(port.lid);
  if (own == dump.sections.end() || own->second.guid != port.gid.guid) {
    return fail("{} has no section for port {} at LID {}", path, to_string(port.gid.guid), raw(port.lid));
  }
  return dump;
}

}  // namespace

ServedPort::ServedPort(OpenPort port, const Options& options, const Log& log, EventLoop::Action on_event)
    : port_(std::move(port)),
      options_(options),
      log_(log),
      watch_(port_, log, std::move(on_event)),
      state_(port_.transport->port()),
      sa_(*port_.engine, options, log),
      paths_(sa_, state_, options, log),
      descriptions_(sa_, state_, options, log),
      groups_(sa_, state_, options, log),
      notices_(*port_.engine, sa_, options, log,
               {[this](Guid other) {
                  paths_.cache().forget(other);
                  descriptions_.note_change();
                  groups_.forget(other);
                },
                [this] { handle_restarted_sm(); }}),
      ask_again_(sa_.loop(), raw(state_.gid.guid)),
      subnet_timeout_(opensm_subnet_timeout) {
  paths_.cache().set_limits(options_.cache_size, options_.route_lifetime);
  begin_serving();
}

ServedPort::Change ServedPort::poll() {
  const PortWatch::Events events = watch_.take_events();
  Result<> present = events.must_read ? port_.transport->refresh() : Result<>();
  if (events.is_lost) present = fail("its adapter has failed or been removed");
  if (const auto& why = port_.engine->port_lost()) present = Failed(*why);
  if (!present) {
    log_.notice("{} is gone: {}", to_string(state_.name), present.error().message);
    fail_all(present.error().message);
    return Change::lost;
  }
  if (gives_same_paths(state_, port_.transport->port())) {
    if (events.must_reregister && usable()) {
      log_.notice("{}: the SM has asked its clients to register again; dropping cached paths", to_string(state_.name));
      handle_restarted_sm();
      notices_.start();
    }
    if (!events.has_new_verbs) return Change::none;
    start_groups();
    return Change::changed;
  }
  state_ = port_.transport->port();
  if (has_served_) forget_all();
  paths_.set_loopback(std::nullopt);
  begin_serving();
  return Change::changed;
}

void ServedPort::begin_serving() {
  const std::string name = to_string(state_.name);
  if (!usable()) {
    log_.notice("{} is {}; waiting for {}", name, to_string(state_.state), state_.link_up() ? "an SM" : "its link");
    return fail_all(name + " is not active");
  }
  log_.notice("{} is active: LID {}, GID {}, SM at LID {}", name, raw(state_.lid), to_string(state_.gid),
              raw(state_.sm_lid));
  has_served_ = true;
  sa_.end_backoff();
  preload_routes();
  stop_asking_about_subnet();
  ask_about_subnet();
  notices_.start();
  start_groups();
}

void ServedPort::start_groups() {
  if (watch_.verbs() != nullptr && usable()) groups_.start(*watch_.verbs(), pkeys());
}

void ServedPort::fail_all(const std::string& why) {
  groups_.leave();
  sa_.fail_all(why);
  stop_asking_about_subnet();
}

void ServedPort::forget_all() {
  may_preload_ = false;
  paths_.cache().clear();
  descriptions_.clear();
  groups_.forget_paths();
}

// For an SM that has restarted at the same LID. It may have given other ports new LIDs.
void ServedPort::handle_restarted_sm() {
  forget_all();
  sa_.end_backoff();
  stop_asking_about_subnet();
  ask_about_subnet();
  groups_.join_again();
}

void ServedPort::reconfigure() {
  paths_.cache().set_limits(options_.cache_size, options_.route_lifetime);
  descriptions_.clear();
  may_preload_ = true;
  if (!usable()) return;
  preload_routes();
  notices_.reconfigure();
  if (groups_.is_outdated()) start_groups();
}

void ServedPort::leave() {
  stop_asking_about_subnet();
  notices_.unsubscribe();
  groups_.leave();
}

void ServedPort::stop_asking_about_subnet() {
  ask_again_.reset();
  if (subnet_question_) sa_.cancel(*subnet_question_);
}

// A port becomes active during the SM's first sweep, in which the SA is silent, so this keeps trying.
void ServedPort::ask_about_subnet() {
  sa_may_have_qos_ = true;
  subnet_question_ =
      sa_.get(SaQuery<ClassPortInfo>(), SaQueue::Turn::housekeeping, [this](const SaResult<ClassPortInfo>& info) {
        if (!info && info.error().kind != SaFailure::Kind::status) {
          return ask_again_.start(options_.sm_check_interval, [this] { ask_about_subnet(); });
        }
        if (info) sa_may_have_qos_ = (info->get(ClassPortInfo::capability_mask2) & sa_supports_qos) != 0;
        sa_.end_backoff();
        ask_again_.reset();
        ask_about_own_port();
      });
}

// The port's own record has the MTU and the subnet timeout, which sysfs lacks. An SMP would need QP0 and perhaps the
// M_Key. An SA with the enhanced trust model drops this query, so it is repeated ever more rarely.
void ServedPort::ask_about_own_port() {
  const auto query = SaQuery<PortInfoRecord>().where(PortInfoRecord::lid, state_.lid);
  subnet_question_ = sa_.get(query, SaQueue::Turn::housekeeping, [this](const SaResult<PortInfoRecord>& record) {
    if (!record && record.error().kind != SaFailure::Kind::status) {
      return ask_again_.start(std::chrono::hours(1), [this] { ask_about_own_port(); });
    }
    if (record) take_own_port_info(record->part(PortInfoRecord::info));
  });
}

void ServedPort::take_own_port_info(const PortInfo& info) {
  const SyntheticPath to_self{state_.gid, state_.lid, 0, info.get(PortInfo::neighbor_mtu), sa_rate_code(state_.rate)};
  if (to_self.mtu != 0 && to_self.rate != 0) paths_.set_loopback(to_self);
  const uint8_t timeout = info.get(PortInfo::subnet_timeout);
  if (std::exchange(subnet_timeout_, timeout) != timeout) preload_routes();
}

// The service id is dropped unless the SA has QoS. The kernel puts each connection's port number into it, so otherwise
// nearly every request would miss the cache.
PathQuery ServedPort::cache_key_for(const PathQuery& asked, uint16_t pkey) const {
  const PathQuery query = asked.seen_from(state_, pkey);
  return sa_may_have_qos_ ? query : query.without_qos();
}

void ServedPort::preload_routes() {
  if (!options_.preload_routes || !may_preload_) return;
  Warnings warnings;
  const auto dump = read_routes_from(state_, options_.route_file, warnings);
  for (const std::string& warning : warnings) log_.notice("{}", warning);
  if (!dump) return log_.notice("{}: no paths preloaded: {}", to_string(state_.name), dump.error().message);

  const std::vector<uint16_t> partitions = pkeys();
  size_t count = 0;
  for (const RouteDump::Row& row : dump->sections.at(state_.lid).rows) {
    const auto section = dump->sections.find(row.destination);
    if (section == dump->sections.end()) continue;
    const SyntheticPath path{
        {state_.gid.prefix, section->second.guid}, row.destination, row.sl, row.mtu, row.rate, subnet_timeout_};
    for (const uint16_t pkey : partitions) paths_.preload(path.from(state_, pkey));
    ++count;
  }
  log_.notice("{}: preloaded {} paths from {}", to_string(state_.name), count, options_.route_file);
}

std::vector<uint16_t> ServedPort::pkeys() const {
  std::vector<uint16_t> distinct;
  for (const uint16_t pkey : state_.pkeys) {
    const auto same = std::find_if(distinct.begin(), distinct.end(),
                                   [pkey](uint16_t other) { return partition_of(other) == partition_of(pkey); });
    if (same != distinct.end()) {
      *same |= pkey;
    } else if (partition_of(pkey) != 0) {
      distinct.push_back(pkey);
    }
  }
  return distinct;
}

}  // namespace ibx::acm
