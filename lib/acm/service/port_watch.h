#pragma once

#include "acm/settings/log.h"
#include "acm/verbs/verbs_port.h"
#include "mad/engine.h"

namespace ibx::acm {

struct OpenPort {
  std::unique_ptr<Transport> transport;
  std::unique_ptr<Engine> engine;
  // A simulated port has neither of these.
  std::function<Result<std::unique_ptr<VerbsPort>>(VerbsPort::OnEvent)> open_verbs{};
  // A cheap check, of only a few sysfs files, that the port has not changed.
  std::function<bool(const LocalPort&)> looks_the_same{};
};

// Says when a port has to be read again. On an mlx5 adapter each reading is well over a hundred commands to the
// firmware, so it is read only after an event from verbs or, without verbs, when looks_the_same() fails, and otherwise
// at long intervals.
class PortWatch {
 public:
  static constexpr Duration interval_with_verbs = std::chrono::minutes(10),
                            interval_without_verbs = std::chrono::minutes(1);

  struct Events {
    bool must_read = false;
    bool must_reregister = false;
    bool is_lost = false;
    bool has_new_verbs = false;
  };

  // `on_event` must not call take_events() itself.
  PortWatch(const OpenPort& port, const Log& log, EventLoop::Action on_event);

  // What has happened since the last call. Verbs that could not be opened are tried again.
  Events take_events();
  // Null without verbs.
  [[nodiscard]] VerbsPort* verbs() const { return verbs_.get(); }

 private:
  bool open_verbs();
  void note(PortEvent event);
  [[nodiscard]] Duration reading_interval() const;

  const OpenPort& port_;
  const Log& log_;
  EventLoop& loop_;
  EventLoop::Action on_event_;
  std::unique_ptr<VerbsPort> verbs_;
  Events events_;
  std::optional<TimePoint> last_event_;
  TimePoint next_reading_, next_opening_;
  Duration wait_to_open_{};
  bool has_warned_ = false;
};

}  // namespace ibx::acm
