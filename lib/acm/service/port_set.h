#pragma once

#include "acm/service/served_port.h"

namespace ibx::acm {

// Where the daemon's ports come from: this host, or a simulation.
struct PortSource {
  // The names of the InfiniBand ports to serve that exist now, in the order in which they are preferred.
  std::function<std::vector<std::string>()> list;
  std::function<Result<OpenPort>(const std::string& name)> open;
};

// The ports being served. It polls them once a second, which costs little, and at once after an event.
class PortSet {
 public:
  static constexpr Duration poll_interval = std::chrono::seconds(1);

  // `on_change` runs after any change, while ports that have gone still exist.
  PortSet(EventLoop& loop, PortSource source, const Options& options, const Log& log, EventLoop::Action on_change);

  // Looks now, and then at intervals.
  void poll();
  // No more polls, and so no more subscriptions or joins.
  void leave();
  [[nodiscard]] const std::vector<ServedPort*>& ports() const { return in_order_; }

 private:
  std::unique_ptr<ServedPort> open(const std::string& name);

  PortSource source_;
  const Options& options_;
  const Log& log_;
  EventLoop::Action on_change_;
  Timer next_poll_;
  bool is_leaving_ = false;
  std::map<std::string, std::unique_ptr<ServedPort>> by_name_;
  std::vector<ServedPort*> in_order_;
  std::map<std::string, std::string> last_error_;  // so that each is logged once
};

}  // namespace ibx::acm
