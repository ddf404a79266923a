#pragma once

#include <set>

#include "model/snapshot.h"
#include "sa/client.h"

namespace ibx {

// Notices subnet managers that start or stop between discoveries, with one query to the SA. It asks for ports with the
// IsSM bit, which the master sees even for a manager with another SM_Key.
class ManagerPoller {
 public:
  ManagerPoller(Engine& engine, const SaSettings& settings) : sa_(engine, settings) {}

  // Asks in the background, unless there is no master or the last question is still open.
  void poll(const Snapshot& snapshot);
  // True once for each answer that differs from the snapshot's managers, and from the answer before.
  bool take_change() { return std::exchange(has_changed_, false); }

 private:
  SaClient sa_;
  bool is_asking_ = false, has_changed_ = false;
  std::optional<std::set<Lid>> last_answer_;
};

}  // namespace ibx
