#include "history/recorder.h"

#include <sys/stat.h>

#include <algorithm>

#include "check/evidence/baseline_match.h"
#include "history/record.h"
#include "history/remembered.h"

namespace ibx::history {
namespace {

constexpr size_t most_events_logged = 20;

// Those of `ibx check` that a sweep has the facts for. A link that changes during a discovery is left to its counters.
constexpr auto event_rules = std::to_array<check::Rule>(
    {check::check_answers, check::check_managers, check::check_subnet, check::check_cabling, check::check_absences,
     check::check_link_rates, check::check_counters, check::check_management_changes});

std::string name_of_record(const Graph& graph) {
  const Node& first = *std::ranges::min_element(
      graph.nodes(), {}, [](const Node& node) { return std::pair(!node.is_switch(), node.guid()); });
  return to_string(first.guid());
}

EndKey key_in(const Graph& graph, PortRef port) { return {graph.node(port.node).guid(), port.port}; }

// A file that is replaced has another inode or time.
std::pair<uint64_t, int64_t> version_of_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return {status.st_ino, status.st_mtim.tv_sec * std::nano::den + status.st_mtim.tv_nsec};
}

// `present`, with the readings of `counted` for the ports that `keeps_old` names or that only it has.
template <typename KeepsOld>
std::vector<PortReading> merged(const CounterSweep& counted, const CounterSweep& present, CounterSet watched,
                                KeepsOld keeps_old) {
  std::vector<PortReading> all;
  all.reserve(std::max(counted.ports.size(), present.ports.size()));
  auto old = counted.ports.begin();
  for (const PortReading& reading : present.ports) {
    for (; old != counted.ports.end() && old->port < reading.port; ++old) all.push_back(*old);
    const PortReading* own = old != counted.ports.end() && old->port == reading.port ? &*old++ : nullptr;
    all.push_back(own != nullptr && keeps_old(reading.port) ? *own : reading);
    all.back().counters.keep_only(watched);
  }
  all.insert(all.end(), old, counted.ports.end());
  return all;
}

std::string log_line(const Event& event, WallTime now) {
  const std::string_view stage = event.began != now ? "ended" : event.ended ? "happened" : "began";
  return fmt::format("{} {}: {}", to_string(event.finding.kind), stage, event.finding.message());
}

}  // namespace

void Recorder::report_trouble(const std::string& trouble) {
  if (std::exchange(trouble_, trouble) == trouble) return;
  options_.log(trouble.empty() ? "the history is written again" : "the history is not being written: " + trouble);
}

void Recorder::pause() { writer_.reset(); }

// Gives whether the memory is another now.
bool Recorder::attach(const Snapshot& snapshot, WallTime now) {
  if (writer_ || is_unreadable_ || !options_.state_folder) return false;
  const bool is_first = folder_.empty();
  if (is_first) {
    const auto found = find_record(*options_.state_folder, snapshot.graph()).value_or(std::nullopt);
    folder_ = found.value_or(history_folder(*options_.state_folder) + "/" + name_of_record(snapshot.graph()));
  }
  Result<RecordWriter> opened = RecordWriter::open(folder_, options_.limit);
  if (opened) {
    writer_.emplace(*std::move(opened));
  } else {
    report_trouble(opened.error().message);
    if (!is_first) return false;
  }
  load(now);
  return true;
}

void Recorder::load(WallTime now) {
  // What was learned while there was no folder is better than nothing.
  if (path_exists(memory_path(folder_))) {
    Result<Snapshot> saved = read_remembered(folder_, Parts::all());
    if (!saved) options_.log("beginning with no memory of the fabric: " + saved.error().message);
    remembered_ = std::move(saved).value_or(Snapshot());
    saved_digest_ = digest_of(remembered_);
  } else {
    must_save_ = true;
  }
  tracker_ = {};
  tally_ = FallTally(most_falls_kept);
  Result<Record> record = Record::read(folder_, {now - check::flap_window}, Record::Wanted::lasting_or_with_falls);
  if (!record) {
    writer_.reset();
    is_unreadable_ = true;
    return report_trouble(record.error().message);
  }
  record->for_each([this](Event event) {
    // The last run died between writing these falls and the counters that showed them, so they would count twice.
    if (!event.falls.empty() && event.ended > remembered_.time) remembered_.counters.reset();
    if (event.ended) return tally_.add(event);
    tracker_.resume(std::move(event));
  });
  for (const std::string& warning : record->warnings()) options_.log(warning);

  const std::optional<Heartbeat> heartbeat = read_heartbeat(folder_);
  const std::vector<Segment> segments = segments_in(folder_);
  last_sweep_ = heartbeat ? std::optional(heartbeat->time) : std::nullopt;
  if (!heartbeat && !segments.empty()) last_sweep_ = segments.back().begins;
  accepted_until_ = last_sweep_.value_or(WallTime());
  if (!writer_ || !last_sweep_) return;
  const bool is_in_step = heartbeat && !heartbeat->is_lasting && now <= heartbeat->time + heartbeat->patience;
  if (!is_in_step) writer_->add(line_of(Unwatched{last_sweep_, now, std::string(not_running)}));
}

// Gives whether it has chosen anew.
bool Recorder::reload_accepted(const Snapshot& snapshot, const NodeNameMap& names, bool is_rediscovered) {
  if (!options_.state_folder) return false;
  const auto version = version_of_file(accepted_path(*options_.state_folder));
  const bool is_replaced = std::exchange(accepted_version_, version) != version;
  if (is_replaced) {
    auto accepted = read_accepted(*options_.state_folder);
    if (!accepted) options_.log("cannot take up what was accepted: " + accepted.error().message);
    if (accepted) accepted_ = *std::move(accepted);
  }
  if (!is_replaced && !is_rediscovered) return false;
  const bool had_any = !std::exchange(recalled_.accepted, {}).empty();
  accepted_fabrics_.clear();
  for (const AcceptedFabric& fabric : accepted_) {
    const bool is_this = fabric.describes(snapshot, names);
    accepted_fabrics_[{fabric.name, fabric.time}] |= is_this;
    if (!is_this) continue;
    recalled_.accepted.push_back(fabric.as_baseline({&snapshot, 1}, names));
    if (options_.is_lasting && (is_replaced || !had_any)) {
      options_.log("holding the fabric to what was accepted at " + to_string(fabric.time));
    }
  }
  return true;
}

// This is how an alert about a retired host ends.
bool Recorder::forget_what_is_not_accepted(const Snapshot& snapshot, const NodeNameMap& names) {
  const WallTime heeded = accepted_until_;
  for (const Baseline& one : recalled_.accepted)
    accepted_until_ = std::max(accepted_until_, one.accepted_at.value_or(heeded));
  if (accepted_until_ == heeded || remembered_.graph().size() == 0) return false;
  std::set<PortRef> kept;
  std::set<Guid> managers;
  const check::Layout layout(remembered_, names);
  for (const Baseline& accepted : recalled_.accepted) {
    const check::BaselineMatch match(accepted, layout);
    for (const Baseline::Cable& cable : match.cables()) {
      if (const auto port = match.find(cable)) kept.insert(*port);
    }
    const Snapshot& then = accepted.snapshots.front();
    for (const Manager& manager : then.managers ? then.managers->all : std::span<const Manager>()) {
      managers.insert(then.graph().port(manager.port.value_or(PortRef())).guid);
    }
  }
  if (remembered_.managers) {
    std::erase_if(remembered_.managers->all, [&](const Manager& manager) {
      return !manager.port || !managers.contains(layout.graph.port(*manager.port).guid);
    });
  }
  remembered_ = with_losses(snapshot, remembered_,
                            [&](const Graph&, PortRef end) { return kept.contains(layout.first_plane(end)); });
  return true;
}

// Only both ends together tell a cable's fall from a node's restart. They are read at different moments, and one
// cannot be read at all until the link is Active.
bool Recorder::must_wait(const Snapshot& snapshot, const CounterSweep& counted, PortRef port) const {
  const Graph& graph = snapshot.graph();
  const Port& near = graph.port(port);
  if (!near.peer || (near.info && !near.is_active())) return true;
  const PortRef far = graph.counted_port(*near.peer);
  const PortReading *then = counted.find(far), *now = snapshot.counters->find(far);
  const bool is_at_both_ends =
      then != nullptr && now != nullptr && then->counters[Counter::link_downed] != now->counters[Counter::link_downed];
  return !is_at_both_ends && last_sweep_ && options_.is_lasting && !deferred_.contains(key_in(graph, port)) &&
         !tracker_.has_as_lost(key_in(graph, port)) && !tracker_.has_as_lost(key_in(graph, far)) &&
         !tracker_.has_as_lost(key_in(graph, {far.node, 0})) && !tracker_.has_as_lost(key_in(graph, {port.node, 0}));
}

Recorder::Gains Recorder::find_gains(const Snapshot& snapshot, const CounterSweep& counted, CounterSet watched) const {
  Gains gains;
  auto old = counted.ports.begin();
  for (const PortReading& reading : snapshot.counters->ports) {
    while (old != counted.ports.end() && old->port < reading.port) ++old;
    if (old == counted.ports.end() || old->port != reading.port) {
      gains.any = gains.of_falls = true;
      continue;
    }
    for (const Counter counter : watched& reading.counters.known()) {
      if (reading.counters[counter] == old->counters[counter]) continue;
      gains.any = true;
      if (counter != Counter::link_downed) continue;
      if (must_wait(snapshot, counted, reading.port)) {
        gains.deferred.push_back(reading.port);
      } else {
        gains.of_falls = true;
      }
    }
  }
  return gains;
}

void Recorder::examine(const Snapshot& snapshot, const check::Criteria& criteria, Snapshot next, const Gains& gains,
                       WallTime now) {
  const CounterSet watched = criteria.thresholds.watched() | CounterSet{Counter::link_downed};
  const auto is_deferred = [&](PortRef port) { return std::ranges::binary_search(gains.deferred, port); };
  Baseline before = Baseline::of(remembered_.graph());
  Snapshot& earlier = before.snapshots.emplace_back(std::move(remembered_));
  earlier.time.reset();
  earlier.counters.emplace().ports =
      merged(*next.counters, *snapshot.counters, watched, [&](PortRef port) { return !is_deferred(port); });
  next.counters->ports = merged(*next.counters, *snapshot.counters, watched, is_deferred);
  remembered_ = std::move(next);
  deferred_.clear();
  for (const PortRef port : gains.deferred) deferred_.insert(key_in(snapshot.graph(), port));

  const check::RunFacts run{.accepted = recalled_.accepted, .remembered = before.members.empty() ? nullptr : &before};
  check::Examination examination = check::examine(snapshot, criteria, run, event_rules);
  if (!examination.evidence) return;
  jams_.add_findings(*examination.evidence, examination.findings);
  const std::vector<Event> events = tracker_.update(std::move(examination), {now, last_sweep_, remembered_.graph()});
  publish(events, now);
  const uint64_t digest = digest_of(remembered_);
  const bool is_other = std::exchange(saved_digest_, digest) != digest;
  must_save_ |= is_other || !events.empty() || gains.of_falls || (gains.any && !options_.is_lasting);
  // What differed only from the memory, and what the counters gained, is over in the next sweep.
  must_examine_ = is_other || gains.any;
}

void Recorder::publish(std::span<const Event> events, WallTime now) {
  for (const Event& event : events) {
    if (writer_) writer_->add(line_of(event));
    if (event.ended) tally_.add(event);
  }
  for (const Event& event : events.first(std::min(events.size(), most_events_logged)))
    options_.log(log_line(event, now));
  if (events.size() > most_events_logged)
    options_.log(fmt::format("and {} more events", events.size() - most_events_logged));
  tally_.forget_before(now - check::flap_window);
  recalled_.falls = tally_.ranked();
}

// In this order, so that the heartbeat never vouches for more than has been written.
void Recorder::write(const std::string& via, WallTime now) {
  if (!writer_) return;
  Result<> written = writer_->flush(now, [this] {
    std::vector<std::string> lines;
    for (const Event* event : tracker_.lasting()) lines.push_back(line_of(*event));
    return lines;
  });
  if (written && must_save_) {
    remembered_.time = now;
    written = writer_->save(remembered_);
    must_save_ = !written;
  }
  if (written) written = writer_->beat({now, options_.patience, options_.is_lasting, via});
  report_trouble(written ? "" : written.error().message);
  if (writer_->is_overwhelmed() || (!written && !path_exists(heartbeat_path(folder_)))) writer_.reset();
}

Recorder::Changes Recorder::take(const Snapshot& snapshot, const check::Criteria& criteria, bool is_rediscovered,
                                 WallTime now, std::span<const PortDelta> deltas) {
  now = as_stored(now);
  if (now == last_sweep_) now += std::chrono::milliseconds(1);
  Changes changes;
  if (is_rediscovered && remembered_.graph().size() != 0 &&
      shared_switches(snapshot.graph(), remembered_.graph()) == 0) {
    // The port has been cabled to another fabric.
    *this = Recorder(std::move(options_));
    changes.has_other_memory = true;
  }
  if (writer_ && last_sweep_ && now > *last_sweep_ + options_.patience) {
    writer_->add(line_of(Unwatched{last_sweep_, now, "the exporter was held up"}));
  }
  changes.has_other_memory |= attach(snapshot, now);
  const bool has_other_baselines = reload_accepted(snapshot, criteria.names, is_rediscovered);
  changes.has_other_memory |= forget_what_is_not_accepted(snapshot, criteria.names);

  std::optional<Snapshot> next;
  const uint64_t managers = snapshot.managers ? digest_of(snapshot.graph(), *snapshot.managers) : 0;
  const bool has_other_managers = std::exchange(managers_digest_, managers) != managers;
  if (is_rediscovered || changes.has_other_memory || has_other_baselines || has_other_managers || must_examine_) {
    next = with_losses(snapshot, remembered_);
  }
  const CounterSet watched = criteria.thresholds.watched() | CounterSet{Counter::link_downed};
  const Gains gains = find_gains(snapshot, next ? *next->counters : *remembered_.counters, watched);
  changes.may_change_verdict = next || gains.any;
  const bool has_other_jams = jams_.update(snapshot.graph(), deltas);
  if (changes.may_change_verdict || has_other_jams)
    examine(snapshot, criteria, next ? *std::move(next) : remembered_, gains, now);
  write(snapshot.via, now);
  last_sweep_ = now;
  return changes;
}

std::vector<PortRef> Recorder::ports_with_losses(const Snapshot& snapshot) const {
  const Graph &graph = snapshot.graph(), &all = remembered_.graph();
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    const auto was = node.is_switch() ? all.find(node.guid()) : std::nullopt;
    for (unsigned port = 1; was && port <= std::min(node.port_count(), all.node(*was).port_count()); ++port) {
      if (!node.ports[port].peer && all.node(*was).ports[port].peer)
        ports.push_back({index, static_cast<PortNumber>(port)});
    }
  }
  for (const Manager& manager : remembered_.managers ? remembered_.managers->all : std::span<const Manager>()) {
    const auto port = manager.port ? same_port(all, *manager.port, graph) : std::nullopt;
    if (port && snapshot.managers && std::ranges::count(snapshot.managers->all, port, &Manager::port) == 0) {
      ports.push_back(*port);
    }
  }
  return ports;
}

}  // namespace ibx::history
