#pragma once

#include "acm/paths/sa_queue.h"

namespace ibx::acm {

// Keeps one port subscribed to the SA's notices of ports that come and go.
//
// An SM that restarts at the same LID has forgotten the subscription. Without verbs that is the only sign of it,
// so it is checked from time to time.
class NoticeWatch {
 public:
  struct Listener {
    std::function<void(Guid port)> port_came_or_went;
    EventLoop::Action notices_were_missed;
  };

  NoticeWatch(Engine& engine, SaQueue& sa, const Options& options, const Log& log, Listener listener);
  NoticeWatch(const NoticeWatch&) = delete;
  NoticeWatch& operator=(const NoticeWatch&) = delete;
  ~NoticeWatch();

  // For a port that has just become active, or has another LID or SM.
  void start();
  // To be called before exit, or the SA goes on sending Reports to this port.
  void unsubscribe();
  // After the options have changed.
  void reconfigure();

 private:
  enum class State : uint8_t {
    unsubscribed,
    subscribed,
    listed,  // subscribed, and seen in the SA's records; if it vanishes there, the SM has restarted
  };

  void stop_asking();
  void check();
  void subscribe(size_t trap_index);
  void verify();
  void check_later();
  void on_report(const Endpoint& from, const Mad& report);

  Engine& engine_;
  SaQueue& sa_;
  const Options& options_;
  const Log& log_;
  Listener listener_;
  Jitter jitter_;
  Timer next_check_;
  RetryTimer retry_;
  std::optional<SaQueue::Ticket> asking_;
  State state_ = State::unsubscribed;
  bool is_wanted_ = false;
  bool takes_reports_ = false;
  bool warned_ = false;
};

}  // namespace ibx::acm
