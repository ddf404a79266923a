#include "collect/lid_audit.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "collect/port_access.h"
#include "mad/batch.h"
#include "wire/sa_records.h"

namespace ibx {
namespace {

bool is_unremarkable(const Graph& graph, const PortDelta& delta) {
  if (!delta.reset.empty() || !(delta.gained.nonzero() & error_counters).empty()) return false;
  const LinkRate rate = graph.node(delta.port.node).summed_rate(delta.port.port);
  // The factor 2 allows for delayed replies: a reading is timed when it arrives, not when it was taken.
  const double most_bytes = 2 * rate.data_bits_per_second() / 8 * to_seconds(delta.elapsed);
  const uint64_t bytes = std::max(delta.gained[Counter::xmit_data], delta.gained[Counter::rcv_data]);
  return !rate.known() || static_cast<double>(bytes) <= most_bytes;
}

class LidAudit final : public Task {
 public:
  LidAudit(Engine& engine, const Topology& topology, const SaSettings& sa)
      : topology_(topology), access_(topology, engine.port()), batch_(engine), sa_(engine, sa) {}

  void add_suspect_readings(const CounterSweep& sweep, std::span<const PortDelta> deltas, bool every_one);
  void add_suspect_failures(const CounterSweep& earlier, const CounterSweep& sweep);
  void add_suspect_hardware(const Hardware& hardware);

  void start(std::function<void(std::vector<Failure>)> done) {
    const auto finish = [this, then = std::move(done)] {
      std::ranges::sort(moved_, {}, &Failure::at);
      then(std::move(moved_));
    };
    if (topology_.source != Source::subnet_administrator || suspects_.empty()) {
      return batch_.run(
          suspects_.size(), [this](size_t index) { ask(suspects_[index]); }, finish);
    }
    sa_.get_table(SaQuery<NodeRecord>(), [this, finish](const SaResult<std::vector<NodeRecord>>& records) {
      if (records) compare_with(*records);
      finish();
    });
  }

 private:
  struct SuspectPort {
    PortRef end;
    bool was_answered;
  };

  void ask(SuspectPort suspect);
  void compare_with(std::span<const NodeRecord> records);

  const Topology& topology_;
  const Graph& graph_ = topology_.graph;
  PortAccess access_;
  std::vector<SuspectPort> suspects_;
  std::vector<Failure> moved_;
  Batch batch_;
  SaClient sa_;
};

void LidAudit::add_suspect_readings(const CounterSweep& sweep, std::span<const PortDelta> deltas, bool every_one) {
  auto next_delta = deltas.begin();
  for (const PortReading& reading : sweep.ports) {
    const bool has_delta = next_delta != deltas.end() && next_delta->port == reading.port;
    // An adapter that reads all zeros is not asked: if its LID has moved, its own counts show up at the new one.
    const bool is_clean_adapter = !graph_.node(reading.port.node).is_switch() && reading.counters.nonzero().empty();
    const bool is_plausible = has_delta ? is_unremarkable(graph_, *next_delta++) : is_clean_adapter;
    if (is_plausible && !every_one) continue;
    const PortRef end = graph_.end_port(reading.port);
    if (suspects_.empty() || suspects_.back().end != end) suspects_.push_back({end, true});
  }
}

void LidAudit::add_suspect_failures(const CounterSweep& earlier, const CounterSweep& sweep) {
  const auto suspect_readings = static_cast<std::ptrdiff_t>(suspects_.size());
  for (const Failure& failure : sweep.failures) {
    using Kind = Failure::Kind;
    if (failure.kind != Kind::no_answer && failure.kind != Kind::refused && failure.kind != Kind::duplicate_lid)
      continue;
    const PortRef end = graph_.end_port(failure.at());
    if (std::ranges::binary_search(earlier.failures, failure.at(), {}, &Failure::at) ||
        std::ranges::binary_search(suspects_.begin(), suspects_.begin() + suspect_readings, end, {},
                                   &SuspectPort::end)) {
      continue;
    }
    suspects_.push_back({end, failure.kind == Kind::refused});
  }
}

void LidAudit::add_suspect_hardware(const Hardware& hardware) {
  std::set<PortRef> ends;
  for (const PortHardware& port : hardware.ports) ends.insert(graph_.end_port(port.port));
  for (const NodeHardware& node : hardware.nodes) {
    if (node.info && graph_.node(node.node).is_switch()) ends.insert({node.node, 0});
  }
  for (const PortRef end : ends) suspects_.push_back({end, true});
}

void LidAudit::compare_with(std::span<const NodeRecord> records) {
  std::unordered_set<Guid> listed;
  std::unordered_map<Lid, Guid> holders;
  for (const NodeRecord& record : records) {
    listed.insert(record.get(NodeRecord::port_guid));
    holders[record.get(NodeRecord::lid)] = record.get(NodeRecord::port_guid);
  }
  for (const SuspectPort& suspect : suspects_) {
    const Guid guid = graph_.port(suspect.end).guid;
    const Lid lid = graph_.node(suspect.end.node).lid(suspect.end.port);
    const auto holder = holders.find(lid);
    if (holder != holders.end() ? holder->second != guid : listed.contains(guid)) {
      moved_.push_back(Failure::of_counters(Failure::Kind::lid_changed, suspect.end, "its LID changed meanwhile"));
    }
  }
}

void LidAudit::ask(SuspectPort suspect) {
  const PortRef end = suspect.end;
  const Lid lid = graph_.node(end.node).lid(end.port);
  if (const auto by_lid = access_.get(end, NodeInfo::id, 0, PortAccess::Way::lid); by_lid && suspect.was_answered) {
    batch_.submit(*by_lid, [this, end](const MadResult<Reply>& reply) {
      // A port that gave counters and ignores this SMP may be another, with an M_Key of its own.
      if (!reply) return ask({end, false});
      if (smp_data<NodeInfo>(*reply).get(NodeInfo::port_guid) != graph_.port(end).guid) {
        moved_.push_back(Failure::of_counters(Failure::Kind::duplicate_lid, end, "another port answers at its LID"));
      }
    });
    return;
  }
  const auto by_route = access_.get(end, PortInfo::id, end.port, PortAccess::Way::route);
  if (!by_route) return;
  batch_.submit(*by_route, [this, end, lid](const auto& reply) {
    if (reply && smp_data<PortInfo>(*reply).get(PortInfo::lid) != lid) {
      moved_.push_back(Failure::of_counters(Failure::Kind::lid_changed, end, "its LID changed meanwhile"));
    }
  });
}

}  // namespace

std::unique_ptr<Task> start_auditing_lids(Engine& engine, const Topology& topology, const CounterSweep& earlier,
                                          const CounterSweep& sweep, std::span<const PortDelta> deltas,
                                          bool of_every_port, std::function<void(std::vector<Failure>)> done,
                                          const SaSettings& sa) {
  auto audit = std::make_unique<LidAudit>(engine, topology, sa);
  audit->add_suspect_readings(sweep, deltas, of_every_port);
  audit->add_suspect_failures(earlier, sweep);
  audit->start(std::move(done));
  return audit;
}

std::unique_ptr<Task> start_auditing_lids(Engine& engine, const Topology& topology, const Hardware& hardware,
                                          std::function<void(std::vector<Failure>)> done, const SaSettings& sa) {
  auto audit = std::make_unique<LidAudit>(engine, topology, sa);
  audit->add_suspect_hardware(hardware);
  audit->start(std::move(done));
  return audit;
}

void discard_readings(Hardware& hardware, const Graph& graph, std::vector<Failure> moved) {
  if (moved.empty()) return;
  const auto has_moved = [&](PortRef port) {
    return std::ranges::binary_search(moved, graph.end_port(port), {}, &Failure::at);
  };
  std::erase_if(hardware.ports, [&](const PortHardware& read) { return has_moved(read.port); });
  std::erase_if(hardware.details, [&](const PortDetails& read) { return has_moved(read.port); });
  std::erase_if(hardware.failures, [&](const Failure& failure) { return has_moved(failure.at()); });
  for (Failure& failure : moved) {
    std::erase_if(hardware.nodes, [&](const NodeHardware& read) { return read.node == failure.at().node; });
    failure.step = Failure::Step::hardware;
    hardware.failures.push_back(std::move(failure));
  }
  std::ranges::stable_sort(hardware.failures, {}, &Failure::at);
}

void discard_readings(CounterSweep& sweep, const Graph& graph, std::vector<Failure> moved) {
  const auto has_moved = [&](PortRef port) {
    return std::ranges::binary_search(moved, graph.end_port(port), {}, &Failure::at);
  };
  std::erase_if(sweep.ports, [&](const PortReading& reading) { return has_moved(reading.port); });
  std::erase_if(sweep.down_ports, [&](const PortReading& reading) { return has_moved(reading.port); });
  std::erase_if(sweep.failures, [&](const Failure& failure) { return has_moved(failure.at()); });
  std::ranges::move(moved, std::back_inserter(sweep.failures));
  std::ranges::sort(sweep.failures, {}, &Failure::at);
}

}  // namespace ibx
