#include "check/survey.h"

#include <deque>

#include "collect/watch.h"

namespace ibx::check {

std::vector<Survey> survey_all(std::span<Engine* const> engines, const SurveyOptions& options) {
  std::vector<Survey> surveys(engines.size());
  if (engines.empty()) return surveys;
  EventLoop& loop = engines.front()->loop();
  std::deque<FabricWatch> watches;
  for (Engine* engine : engines) {
    watches.emplace_back(*engine, WatchOptions{options.counters, {}, options.ask_for_fdr10, false, true});
  }
  const auto look = [&] {
    size_t running = watches.size();
    for (FabricWatch& watch : watches) watch.update([&running] { --running; });
    loop.run_until([&running] { return running == 0; });
    for (size_t i = 0; i < surveys.size(); ++i) {
      surveys[i].now = {watches[i].discovery(), watches[i].sweep()};
      surveys[i].managers = watches[i].managers().all;
      surveys[i].sm_lid = watches[i].managers().sm_lid;
    }
  };
  if (options.interval) {
    look();
    for (Survey& survey : surveys) survey.earlier = std::exchange(survey.now, {});
    loop.run_for(*options.interval);
  }
  look();
  return surveys;
}

}  // namespace ibx::check
