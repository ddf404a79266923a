#pragma once

#include "acm/addresses/description_index.h"
#include "acm/multicast/port_groups.h"
#include "acm/paths/notice_watch.h"
#include "acm/paths/path_resolver.h"
#include "acm/service/port_watch.h"

namespace ibx::acm {

// One open port, active or not. It owns the port's caches, and decides when they are dropped.
class ServedPort {
 public:
  enum class Change : uint8_t { none, changed, lost };

  // `on_event` asks for a poll, soon.
  ServedPort(OpenPort port, const Options& options, const Log& log, EventLoop::Action on_event);

  // Reads the port again if it may have changed. A change to it, or to its SM, drops the caches. After Change::lost,
  // all pending requests have been failed and the object must be destroyed.
  Change poll();
  // After the options have changed. Reads the route file again.
  void reconfigure();
  // Ends the subscriptions and joins.
  void leave();
  [[nodiscard]] bool has_left() const { return !sa_.has_housekeeping(); }

  [[nodiscard]] const LocalPort& state() const { return state_; }
  [[nodiscard]] bool usable() const { return state_.active() && is_unicast(state_.lid); }
  // One P_Key for each partition, in table order; the full member's where the table has both.
  [[nodiscard]] std::vector<uint16_t> pkeys() const;
  // The question in the form under which its answer is cached. `pkey` is the endpoint's.
  [[nodiscard]] PathQuery cache_key_for(const PathQuery& asked, uint16_t pkey) const;
  PathResolver& paths() { return paths_; }
  DescriptionIndex& descriptions() { return descriptions_; }
  // Null where the multicast protocol is off, or there are no verbs.
  [[nodiscard]] GroupMember* member(uint16_t pkey) const { return groups_.member(pkey); }

 private:
  void begin_serving();
  void start_groups();
  void fail_all(const std::string& why);
  void forget_all();
  void handle_restarted_sm();
  void stop_asking_about_subnet();
  void ask_about_subnet();
  void ask_about_own_port();
  void take_own_port_info(const PortInfo& info);
  void preload_routes();

  OpenPort port_;
  const Options& options_;
  const Log& log_;
  PortWatch watch_;
  LocalPort state_;  // as of the last poll
  SaQueue sa_;
  PathResolver paths_;
  DescriptionIndex descriptions_;
  PortGroups groups_;
  NoticeWatch notices_;
  std::optional<SaQueue::Ticket> subnet_question_;
  RetryTimer ask_again_;
  bool sa_may_have_qos_ = true;
  uint8_t subnet_timeout_;
  bool may_preload_ = true;  // false once the fabric has changed, as the route file is then stale
  bool has_served_ = false;
};

}  // namespace ibx::acm
