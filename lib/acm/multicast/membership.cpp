#include "acm/multicast/membership.h"

#include "wire/pkey.h"

namespace ibx::acm {
namespace {

constexpr uint8_t site_local_scope = 5, full_member = 1;
constexpr Duration longest_wait_after_refusal = std::chrono::minutes(10);

// ff15:4001:PKEY:RATE:MTU00::, so that hosts with other settings form another group.
Gid acm_mgid(uint16_t pkey, GroupSpeed speed) {
  return {0xff154001ULL << 32 | (uint64_t{pkey} | full_member_bit) << 16 | speed.rate, Guid{uint64_t{speed.mtu} << 56}};
}

}  // namespace

Membership::Membership(SaQueue& sa, const LocalPort& port, uint16_t pkey, GroupSpeed speed, const Options& options,
                       const Log& log, EventLoop::Action on_answer)
    : sa_(sa),
      port_(port),
      pkey_(pkey),
      speed_(speed),
      options_(options),
      log_(log),
      on_answer_(std::move(on_answer)),
      mgid_(acm_mgid(pkey, speed)),
      retry_(sa.loop(), raw(port.gid.guid) + pkey) {}

SaQuery<McMemberRecord> Membership::as_full_member() const {
  return SaQuery<McMemberRecord>()
      .where(McMemberRecord::mgid, mgid_)
      .where(McMemberRecord::port_gid, port_.gid)
      .where(McMemberRecord::join_state, full_member);
}

void Membership::join() {
  stop_asking();
  granted_ = false;
  ask();
}

void Membership::hurry() {
  if (!granted_ && !refused_ && !asking_) join();
}

void Membership::ask() {
  SaQuery<McMemberRecord> request = as_full_member();
  request.where(McMemberRecord::qkey, well_known_qkey).where(McMemberRecord::pkey, pkey_);
  request.where(McMemberRecord::mtu_selector, Selector::exactly).where(McMemberRecord::mtu, speed_.mtu);
  request.where(McMemberRecord::rate_selector, Selector::exactly).where(McMemberRecord::rate, speed_.rate);
  request.where(McMemberRecord::traffic_class, 0).where(McMemberRecord::sl, 0).where(McMemberRecord::flow_label, 0);
  request.where(McMemberRecord::scope, site_local_scope);
  asking_ = sa_.set(request, SaQueue::Turn::housekeeping, [this](const SaResult<McMemberRecord>& answer) {
    asking_.reset();
    if (!answer) return take_failure(answer.error());
    log_.notice("{}: joined the multicast group {}", to_string(port_.name), to_string(mgid_));
    group_ = *answer;
    granted_ = true;
    refused_ = false;
    on_answer_();
  });
}

void Membership::take_failure(const SaFailure& failure) {
  if (failure.kind != SaFailure::Kind::status) return retry_.start(4 * options_.timeout, [this] { ask(); });
  retry_.start(longest_wait_after_refusal, [this] { ask(); });
  if (std::exchange(refused_, true)) return;
  log_.notice("{}: cannot join the multicast group {}, whose MTU and rate the port must reach: {}",
              to_string(port_.name), to_string(mgid_), failure.message);
  group_.reset();
  on_answer_();
}

// Leaves even if the join was never answered, since the SA may have recorded it.
void Membership::leave() {
  stop_asking();
  if (!refused_) sa_.remove(as_full_member());
}

void Membership::stop_asking() {
  retry_.reset();
  if (asking_) sa_.cancel(*std::exchange(asking_, std::nullopt));
}

}  // namespace ibx::acm
