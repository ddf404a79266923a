// The exporter's memory of one fabric. It makes events of the sweeps, and keeps both in the state folder.
#pragma once

#include "history/event_tracker.h"
#include "history/long_jams.h"
#include "history/recall.h"
#include "history/record_writer.h"

namespace ibx::history {

struct RecorderOptions {
  std::optional<std::string> state_folder;  // none: events only go to the log
  size_t limit = 0;
  Duration patience{};     // a longer time between two sweeps was not watched
  bool is_lasting = true;  // false for a run of one sweep
  std::function<void(std::string_view)> log;
};

class Recorder {
 public:
  explicit Recorder(RecorderOptions options) : options_(std::move(options)) {}

  struct Changes {
    bool may_change_verdict = false;
    bool has_other_memory = false;  // it was read from the folder, or an acceptance has made it forget
  };
  // Takes a sweep that read the fabric. Unless `is_rediscovered`, its graph is that of the one before.
  Changes take(const Snapshot& snapshot, const check::Criteria& criteria, bool is_rediscovered, WallTime now,
               std::span<const PortDelta> deltas = {});
  // For a sweep that read nothing. It lets another port or exporter have the record.
  void pause();

  [[nodiscard]] const Recalled& recalled() const { return recalled_; }
  // The last graph, followed by the nodes that are gone. Empty before the first sweep.
  [[nodiscard]] const Snapshot& remembered() const { return remembered_; }
  // Of the last graph: the ports that have lost a link or a subnet manager.
  [[nodiscard]] std::vector<PortRef> ports_with_losses(const Snapshot& snapshot) const;
  // Each accepted fabric by its name and time, with whether it is this one.
  using AcceptedFabrics = std::map<std::pair<std::string, WallTime>, bool>;
  [[nodiscard]] const AcceptedFabrics& accepted_fabrics() const { return accepted_fabrics_; }

 private:
  // Enough to tell that a link flaps.
  static constexpr size_t most_falls_kept = 4;

  struct Gains {
    bool any = false, of_falls = false;
    std::vector<PortRef> deferred;  // their gains wait for a later sweep
  };

  bool attach(const Snapshot& snapshot, WallTime now);
  void load(WallTime now);
  bool reload_accepted(const Snapshot& snapshot, const NodeNameMap& names, bool is_rediscovered);
  bool forget_what_is_not_accepted(const Snapshot& snapshot, const NodeNameMap& names);
  [[nodiscard]] Gains find_gains(const Snapshot& snapshot, const CounterSweep& counted, CounterSet watched) const;
  [[nodiscard]] bool must_wait(const Snapshot& snapshot, const CounterSweep& counted, PortRef port) const;
  void examine(const Snapshot& snapshot, const check::Criteria& criteria, Snapshot next, const Gains& gains,
               WallTime now);
  void publish(std::span<const Event> events, WallTime now);
  void write(const std::string& via, WallTime now);
  void report_trouble(const std::string& trouble);

  RecorderOptions options_;
  std::string folder_;  // of this fabric's record
  std::optional<RecordWriter> writer_;
  bool is_unreadable_ = false;  // as when a later version wrote it, so it is left alone
  std::string trouble_;         // why nothing is written

  Snapshot remembered_;
  uint64_t saved_digest_ = 0, managers_digest_ = 0;
  bool must_save_ = false, must_examine_ = true;
  std::optional<WallTime> last_sweep_;
  std::set<EndKey> deferred_;
  LongJams jams_;
  EventTracker tracker_;
  FallTally tally_{most_falls_kept};

  std::vector<AcceptedFabric> accepted_;
  std::optional<std::pair<uint64_t, int64_t>> accepted_version_;  // of the file
  WallTime accepted_until_;                                       // what was accepted by then has been heeded
  AcceptedFabrics accepted_fabrics_;
  Recalled recalled_;
};

}  // namespace ibx::history
