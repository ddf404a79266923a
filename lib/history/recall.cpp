#include "history/recall.h"

#include "history/fall_tally.h"
#include "history/record.h"

namespace ibx::history {
namespace {

// A file is judged by the day before it was taken.
Result<std::vector<check::PastFalls>> read_recent_falls(const std::string& state_folder, const Snapshot& snapshot,
                                                        std::vector<std::string>& warnings) {
  const auto folder = snapshot.time ? IBX_TRY(find_record(state_folder, snapshot.graph())) : std::nullopt;
  if (!folder || !snapshot.time) return std::vector<check::PastFalls>();
  const Period window{*snapshot.time - check::flap_window, *snapshot.time};
  Record record = IBX_TRY(Record::read(*folder, window, Record::Wanted::lasting_or_with_falls));
  FallTally tally;
  record.for_each([&](const Event& event) {
    if (event.began >= window.since && event.began <= window.until) tally.add(event);
  });
  for (std::string& warning : record.warnings()) warnings.push_back(std::move(warning));
  return tally.ranked();
}

}  // namespace

check::RunFacts Recalled::added_to(check::RunFacts run) const {
  run.accepted = accepted;
  run.past_falls = falls;
  run.can_accept = can_accept;
  return run;
}

Result<Recollection> recall(const std::optional<std::string>& state_folder, std::span<const Snapshot> snapshots,
                            const NodeNameMap& names) {
  Recollection all{std::vector<Recalled>(snapshots.size())};
  if (!state_folder) return all;
  for (AcceptedFabric& accepted : IBX_TRY(read_accepted(*state_folder))) {
    bool is_reached = false;
    for (size_t i = 0; i < snapshots.size(); ++i) {
      if (!accepted.describes(snapshots[i], names)) continue;
      all.fabrics[i].accepted.push_back(accepted.as_baseline(snapshots, names));
      is_reached = true;
    }
    if (!is_reached) all.unreached.push_back(std::move(accepted));
  }
  for (size_t i = 0; i < snapshots.size(); ++i) {
    all.fabrics[i].can_accept = true;
    auto falls = read_recent_falls(*state_folder, snapshots[i], all.warnings);
    if (!falls) all.warnings.push_back("going on without the history: " + falls.error().message);
    if (falls) all.fabrics[i].falls = *std::move(falls);
  }
  return all;
}

check::Finding unreached_fabric(const AcceptedFabric& fabric) {
  return {.kind = check::Kind::missing_fabric,
          .subject = {check::AtFabric()},
          .problem = fmt::format("no port leads to the one that was accepted from {} at {}", fabric.name,
                                 to_string(fabric.time)),
          .advice = "see 'ibx ports'; if it is gone for good, 'ibx accept --forget' ends this"};
}

}  // namespace ibx::history
