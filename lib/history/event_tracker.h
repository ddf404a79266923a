// Turns the findings of one sweep after another into events.
//
// A symptom is a kind of finding at one end. New symptoms are folded into events by their cause. An event lasts while
// one of its symptoms is found, or cannot be looked for because its place is gone.
#pragma once

#include <list>
#include <set>

#include "check/diagnosis.h"
#include "history/fall_tally.h"

namespace ibx::history {

class EventTracker {
 public:
  struct Sweep {
    WallTime time;
    std::optional<WallTime> time_before;
    const Graph& remembered;  // with what is gone
  };

  // Takes up an event that had not ended when the record was last written.
  void resume(Event event);
  // Gives the events that ended, and then those that began.
  std::vector<Event> update(check::Examination examination, const Sweep& sweep);

  [[nodiscard]] std::vector<const Event*> lasting() const;
  // An event has this port as down or out of use.
  [[nodiscard]] bool has_as_lost(EndKey port) const { return losses_.contains(port); }

 private:
  using Symptom = std::pair<check::Kind, EndKey>;
  struct Lasting {
    Event event;
    std::set<Symptom> symptoms;
  };

  static std::set<Symptom> symptoms_of(const check::Finding& finding);
  void index(Lasting& lasting);
  [[nodiscard]] Lasting* loss_behind(const check::Finding& finding) const;
  bool joins_an_event(const check::Finding& finding);

  std::list<Lasting> lasting_;
  std::map<Symptom, Lasting*> holders_;
  std::map<EndKey, Lasting*> losses_;
};

}  // namespace ibx::history
