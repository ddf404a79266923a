#include "collect/sa_topology.h"

#include <algorithm>

namespace ibx {
namespace {

class SaTopologyReader final : public Task {
 public:
  SaTopologyReader(Engine& engine, DiscoveryOptions options, std::function<void(Topology)> done)
      : engine_(engine), options_(std::move(options)), done_(std::move(done)), pause_(engine.loop()) {
    ask_all();
  }

 private:
  void ask_all() {
    ask(tables_.nodes);
    ask(tables_.links);
    ask(tables_.switches);
    ask(tables_.ports, SaQuery<PortInfoRecord>().where(PortInfoRecord::options, knows_extended_speeds));
  }

  template <typename Record>
  void ask(std::vector<Record>& table, const SaQuery<Record>& query = {}) {
    ++awaited_;
    sa_->get_table(query, [this, &table](SaResult<std::vector<Record>> records) {
      if (!records && !records.error().no_records()) return give_up(records.error());
      table = records ? *std::move(records) : std::vector<Record>();
      if (--awaited_ == 0) judge();
    });
  }

  void give_up(const SaFailure& why) {
    const auto kind = engine_.port_lost() ? Failure::Kind::local_port : Failure::Kind::not_run;
    finish({.failures = {{.kind = kind, .reason = why.message}}, .source = Source::subnet_administrator});
  }

  void judge() {
    Topology found = topology_from(std::exchange(tables_, {}), engine_.port(), options_);
    const bool disagree = std::ranges::count(found.failures, Failure::Kind::bad_data, &Failure::kind) != 0;
    if (disagree && !std::exchange(is_second_try_, true)) {
      return pause_.start_after(engine_.options().timeout / 2, [this] { ask_all(); });
    }
    finish(std::move(found));
  }

  // `done` may destroy the reader.
  void finish(Topology found) {
    sa_.reset();
    found.mads_sent = engine_.tally().sent - sent_before_;
    found.elapsed = engine_.loop().now() - began_;
    std::exchange(done_, nullptr)(std::move(found));
  }

  // Without this option the SA rewrites the speeds of a port that is faster than QDR, for the sake of old clients.
  static constexpr uint8_t knows_extended_speeds = 0x80;

  Engine& engine_;
  DiscoveryOptions options_;
  std::function<void(Topology)> done_;
  Timer pause_;
  TimePoint began_ = engine_.loop().now();
  uint64_t sent_before_ = engine_.tally().sent;
  std::optional<SaClient> sa_{std::in_place, engine_, options_.sa};
  SaTables tables_;
  unsigned awaited_ = 0;
  bool is_second_try_ = false;
};

}  // namespace

std::unique_ptr<Task> start_reading_sa_topology(Engine& engine, DiscoveryOptions options,
                                                std::function<void(Topology)> done) {
  return std::make_unique<SaTopologyReader>(engine, std::move(options), std::move(done));
}

std::unique_ptr<Task> start_finding_topology(Engine& engine, DiscoveryOptions options,
                                             std::function<void(Topology)> done) {
  const auto start = options.source_for(engine.port()) == Source::smps ? start_discovering : start_reading_sa_topology;
  return start(engine, std::move(options), std::move(done));
}

Topology find_topology(Engine& engine, const DiscoveryOptions& options) {
  return wait_for_task<Topology>(engine.loop(),
                                 [&](auto done) { return start_finding_topology(engine, options, done); });
}

}  // namespace ibx
