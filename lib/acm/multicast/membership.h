#pragma once

#include "acm/paths/sa_queue.h"
#include "wire/sa_path.h"

namespace ibx::acm {

// Keeps one port joined, at the SA, to one of the ACM groups of a partition. The first to join creates the group.
class Membership {
 public:
  // `on_answer` runs each time that the SA grants or refuses the join.
  Membership(SaQueue& sa, const LocalPort& port, uint16_t pkey, GroupSpeed speed, const Options& options,
             const Log& log, EventLoop::Action on_answer);
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership() { stop_asking(); }

  // Joins, or joins again after the SM may have forgotten. It retries until the SA grants it.
  void join();
  // Cuts short the wait after a join that went unanswered.
  void hurry();
  void leave();

  // As the SA last granted it.
  [[nodiscard]] const std::optional<McMemberRecord>& group() const { return group_; }
  [[nodiscard]] bool refused() const { return refused_; }

 private:
  void ask();
  void take_failure(const SaFailure& failure);
  void stop_asking();
  [[nodiscard]] SaQuery<McMemberRecord> as_full_member() const;

  SaQueue& sa_;
  const LocalPort& port_;
  uint16_t pkey_;
  GroupSpeed speed_;
  const Options& options_;
  const Log& log_;
  EventLoop::Action on_answer_;
  Gid mgid_;
  std::optional<McMemberRecord> group_;
  std::optional<SaQueue::Ticket> asking_;
  RetryTimer retry_;
  bool granted_ = false, refused_ = false;
};

}  // namespace ibx::acm
