#include "acm/service/port_watch.h"

#include <algorithm>

namespace ibx::acm {

PortWatch::PortWatch(const OpenPort& port, const Log& log, EventLoop::Action on_event)
    : port_(port), log_(log), loop_(port.engine->loop()), on_event_(std::move(on_event)) {
  // With verbs the port is read once more at once, since a change before they were open gave no event.
  const bool has_verbs = open_verbs();
  next_reading_ = loop_.now() + (has_verbs ? Duration() : rest());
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
  wait_to_open_ = std::clamp<Duration>(2 * wait_to_open_, std::chrono::seconds(1), rest_without_verbs);
  next_opening_ = loop_.now() + wait_to_open_;
  return false;
}

void PortWatch::note(PortEvent event) {
  news_.must_read = true;
  news_.must_reregister |= event == PortEvent::reregister;
  news_.is_lost |= event == PortEvent::lost;
  last_event_ = loop_.now();
  on_event_();
}

PortWatch::News PortWatch::take_news() {
  News news = std::exchange(news_, {});
  news.has_new_verbs = open_verbs();
  news.must_read = news.must_read || news.has_new_verbs || loop_.now() >= next_reading_ ||
                   (!verbs_ && (!port_.looks_the_same || !port_.looks_the_same(port_.transport->port())));
  if (news.must_read) next_reading_ = loop_.now() + rest();
  return news;
}

// After an event the port is read a few more times, at growing intervals. A reading soon after another skips the P_Key
// table, so a single one could miss a change there.
Duration PortWatch::rest() const {
  if (!verbs_) return rest_without_verbs;
  if (!last_event_) return rest_with_verbs;
  return std::clamp<Duration>(4 * (loop_.now() - *last_event_), std::chrono::seconds(1), rest_with_verbs);
}

}  // namespace ibx::acm
