#include "acm/paths/notice_watch.h"

#include <algorithm>

#include "wire/sa_events.h"

namespace ibx::acm {
namespace {

constexpr std::array watched_traps{trap_number::gid_in_service, trap_number::gid_out_of_service};

bool lists_watched_traps(const std::vector<InformInfoRecord>& records) {
  return std::all_of(watched_traps.begin(), watched_traps.end(), [&records](uint16_t trap) {
    return std::any_of(records.begin(), records.end(),
                       [trap](const InformInfoRecord& record) { return record.get(InformInfoRecord::trap) == trap; });
  });
}

}  // namespace

NoticeWatch::NoticeWatch(Engine& engine, SaQueue& sa, const Options& options, const Log& log, Listener listener)
    : engine_(engine),
      sa_(sa),
      options_(options),
      log_(log),
      listener_(std::move(listener)),
      jitter_(~raw(engine.port().gid.guid)),
      next_check_(engine.loop()),
      retry_(engine.loop(), ~raw(engine.port().gid.guid)) {
  engine_.on_unsolicited([this](const Endpoint& from, const Mad& mad) { on_report(from, mad); });
  sa_.on_recovery([this] { next_check_.start_after({}, [this] { check(); }); });
}

NoticeWatch::~NoticeWatch() { engine_.on_unsolicited({}); }

void NoticeWatch::start() {
  stop_asking();
  state_ = State::unsubscribed;
  is_wanted_ = options_.sa_notices;
  check();
}

void NoticeWatch::reconfigure() {
  if (is_wanted_ == options_.sa_notices) return;
  if (is_wanted_) {
    unsubscribe();
  } else {
    start();
  }
}

void NoticeWatch::stop_asking() {
  if (asking_) sa_.cancel(*std::exchange(asking_, std::nullopt));
  next_check_.cancel();
  retry_.reset();
}

void NoticeWatch::check() {
  if (asking_ || !is_wanted_) return;
  if (!takes_reports_) {
    const Result<> taken = engine_.transport().serve(MadClass::sa, Method::report);
    takes_reports_ = taken.has_value();
    if (!taken && !std::exchange(warned_, true)) {
      log_.notice("{}: no SA notices, so paths only expire: {}", to_string(engine_.port().name), taken.error().message);
    }
  }
  if (!takes_reports_ || !engine_.port().active()) return check_later();
  if (state_ == State::listed) {
    verify();
  } else {
    subscribe(0);
  }
}

void NoticeWatch::subscribe(size_t trap_index) {
  if (trap_index == watched_traps.size()) {
    state_ = State::subscribed;
    retry_.reset();
    return verify();
  }
  asking_ = sa_.set(SaQuery<InformInfo>{InformInfo::subscription(watched_traps[trap_index])},
                    SaQueue::Turn::housekeeping, [this, trap_index](const SaResult<InformInfo>& answer) {
                      if (answer) return subscribe(trap_index + 1);
                      if (answer.error().kind == SaFailure::Kind::status && !std::exchange(warned_, true)) {
                        log_.notice("no SA notices, so paths only expire: {}", answer.error().message);
                      }
                      if (!answer.error().sa_absent()) return check_later();
                      asking_.reset();
                      retry_.start(options_.sm_check_interval, [this] { check(); });
                    });
}

void NoticeWatch::verify() {
  const auto ours = SaQuery<InformInfoRecord>().where(InformInfoRecord::subscriber_gid, engine_.port().gid);
  asking_ =
      sa_.get_table(ours, SaQueue::Turn::housekeeping, [this](const SaResult<std::vector<InformInfoRecord>>& records) {
        if (records && lists_watched_traps(*records)) {
          if (state_ != State::listed) log_.detail("{}: subscribed to SA notices", to_string(engine_.port().name));
          state_ = State::listed;
        } else if (records && state_ == State::listed) {
          log_.notice("{}: the SM has been restarted; dropping cached paths", to_string(engine_.port().name));
          state_ = State::unsubscribed;
          listener_.notices_were_missed();
          return subscribe(0);
        }
        check_later();
      });
}

void NoticeWatch::check_later() {
  asking_.reset();
  next_check_.start_after(jitter_.around(options_.sm_check_interval), [this] { check(); });
}

void NoticeWatch::unsubscribe() {
  const bool may_be_subscribed = std::exchange(state_, State::unsubscribed) != State::unsubscribed || asking_;
  is_wanted_ = false;
  stop_asking();
  if (!may_be_subscribed) return;
  for (const uint16_t trap : watched_traps) {
    sa_.set(SaQuery<InformInfo>{InformInfo::subscription(trap, false)}, SaQueue::Turn::housekeeping,
            [](const SaResult<InformInfo>&) {});
  }
}

void NoticeWatch::on_report(const Endpoint& from, const Mad& report) {
  if (report.get(Mad::mad_class) != MadClass::sa || report.get(Mad::method) != Method::report) return;
  // Any port can send this. Only the SM may empty the cache.
  if (report.get(Mad::attribute) != Notice::id || from.lid != engine_.port().sm_lid) return;
  std::ignore = engine_.respond(from, Mad(report).set(Mad::method, Method::report_response));

  const auto notice = Notice::from(report.get_bytes(sa_mad::data));
  const uint16_t trap = notice.get(Notice::trap);
  if (!notice.get(Notice::is_generic) || std::count(watched_traps.begin(), watched_traps.end(), trap) == 0) return;
  const Gid gid = notice.get(Notice::gid);
  log_.detail("{}: {} is {} service", to_string(engine_.port().name), to_string(gid),
              trap == trap_number::gid_in_service ? "in" : "out of");
  listener_.port_came_or_went(gid.guid);
}

}  // namespace ibx::acm
