#include "acm/service/port_watch.h"

#include <algorithm>

namespace ibx::acm {

PortWatch::PortWatch(const OpenPort& port, const Log& log, EventLoop::Action on_event)
    : port_(port), log_(log), loop_(port.engine->loop()), on_event_(std::move(on_event)) {
  // With verbs the port is read once more at once, since a change before they were open gave no event.
  const bool has_verbs = open_verbs();
  next_reading_ = loop_.now() + (has_verbs ? Duration() : reading_interval());
}

// At boot, ib_uverbs may be loaded after ib_umad.
bool PortWatch::open_verbs() {
  if (verbs_ || !port_.open_verbs || loop_.now() < next_opening_) return false;
  auto opened = port_.open_verbs([this](PortEvent event) { note(event); });
  const std::string name = to_string(port_.transport->port().name);
  if (opened) {
    verbs_ = *std::move(opened);
    if (has_warned_) log_.notice("{}: verbs are open now", name);
    return true;
  }
  if (!std::exchange(has_warned_, true)) {
    log_.notice("{}: no verbs, so no multicast and no port events: {}", name, opened.error().message);
  }
  wait_to_open_ = std::clamp<Duration>(2 * wait_to_open_, std::chrono::seconds(1), interval_without_verbs);
  next_opening_ = loop_.now() + wait_to_open_;
  return false;
}

void PortWatch::note(PortEvent event) {
  events_.must_read = true;
  events_.must_reregister |= event == PortEvent::reregister;
  events_.is_lost |= event == PortEvent::lost;
  last_event_ = loop_.now();
  on_event_();
}

PortWatch::Events PortWatch::take_events() {
  Events events = std::exchange(events_, {});
  events.has_new_verbs = open_verbs();
  events.must_read = events.must_read || events.has_new_verbs || loop_.now() >= next_reading_ ||
                     (!verbs_ && (!port_.looks_the_same || !port_.looks_the_same(port_.transport->port())));
  if (events.must_read) next_reading_ = loop_.now() + reading_interval();
  return events;
}

// After an event the port is read a few more times, at growing intervals. A reading soon after another skips the P_Key
// table, so a single one could miss a change there.
Duration PortWatch::reading_interval() const {
  if (!verbs_) return interval_without_verbs;
  if (!last_event_) return interval_with_verbs;
  return std::clamp<Duration>(4 * (loop_.now() - *last_event_), std::chrono::seconds(1), interval_with_verbs);
}

}  // namespace ibx::acm
