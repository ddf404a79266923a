#include <algorithm>
#include <numeric>

#include "applets/perfquery/counter_output.h"
#include "applets/perfquery/rounds.h"
#include "base/text.h"
#include "model/analysis/port_use.h"
#include "report/failures.h"

namespace ibx::applets::perfquery {
namespace {

// One fabric's counters, for printing.
struct FabricCounters {
  const Snapshot& snapshot;
  std::span<const PortDelta> deltas;
  const NodeNameMap& names;
  const Graph& graph = snapshot.graph();
  const CounterSweep& sweep = snapshot.counters.value();

  void print(Output& out, bool rates) const {
    if (sweep.ports.empty()) return;
    out.print("# {}{}: {} of {} read{}\n", rates ? time_of_day() + " " : "", without_controls(snapshot.via),
              sweep.ports.size(), count_of(sweep.linked_ports, "linked port"),
              snapshot.complete() ? "" : "; INCOMPLETE, " + count_of(snapshot.failures().size(), "failure"));
    std::vector<std::string> labels;
    size_t width = 0;
    for (const Node& node : graph.nodes()) width = std::max(width, labels.emplace_back(name_of(node, names)).size());
    const auto peer_of = [&](PortRef port) {
      const std::optional<PortRef> peer = graph.port(port).peer;
      return peer ? fmt::format("{}[{}]", labels[peer->node], peer->port) : "?";
    };
    CounterTable table(out, rates ? CounterTable::Shows::rates : CounterTable::Shows::totals, width,
                       width + std::string_view("[254]").size());
    std::vector<size_t> by_name(sweep.ports.size());
    std::iota(by_name.begin(), by_name.end(), 0);
    std::ranges::stable_sort(by_name, {},
                             [&](size_t i) -> std::string_view { return labels[sweep.ports[i].port.node]; });
    for (const size_t index : by_name) {
      const PortRef port = sweep.ports[index].port;
      if (!rates) {
        table.row(labels[port.node], port.port, peer_of(port), sweep.ports[index].counters);
      } else if (const PortDelta* delta = find_delta(deltas, port)) {
        table.row(labels[port.node], port.port, peer_of(port), *delta);
      }
    }
  }

  void write(JsonWriter& json) const {
    json.member("time", snapshot.time);
    json.member("complete", snapshot.complete());
    json.member("linked_ports", sweep.linked_ports);
    {
      const auto ports = json.key("ports").array();
      for (const PortReading& reading : sweep.ports) write_reading(json, reading);
    }
    write_json_failures(json, snapshot, names);
  }

  void write_reading(JsonWriter& json, const PortReading& reading) const {
    const auto entry = json.object();
    write_described_members(json, graph, reading.port, names);
    json.member("port_guid", reading.guid);
    write_described_end(json.key("peer"), graph, graph.port(reading.port).peer, names);
    write_counters(json, reading.counters);
    if (const PortDelta* delta = find_delta(deltas, reading.port)) {
      write_delta(json, *delta);
      json.member("stalled", stalled_share(graph, *delta));
    }
  }
};

// Removes the readings and failures of all other ports.
void keep_readings_at(CounterSweep& sweep, const Graph& graph, std::span<const PortRef> ports) {
  std::vector<PortRef> counted = ports_with_counters(graph);
  std::erase_if(counted, [ports](PortRef port) { return !std::ranges::binary_search(ports, port); });
  sweep.linked_ports = counted.size();
  std::erase_if(sweep.ports, [&](const PortReading& read) { return !std::ranges::binary_search(counted, read.port); });
  std::erase_if(sweep.failures, [&](const Failure& failure) {
    if (failure.port.value_or(0) != 0) return !std::ranges::binary_search(counted, failure.at());
    return failure.node && !std::ranges::binary_search(counted, *failure.node, {}, &PortRef::node);
  });
}

class FabricRound final : public Round {
 public:
  FabricRound(Context& context, const Rounds& rounds, const NodeNameMap& names)
      : context_(context), rounds_(rounds), names_(names) {}

  std::vector<std::unique_ptr<Watch>> watches;
  std::vector<Snapshot> from_file;

  void read(std::function<void()> done) override {
    running_ = watches.size();
    if (running_ == 0) return done();
    for (const auto& watch : watches) {
      watch->update([this, done] {
        if (--running_ == 0) done();
      });
    }
  }

  RunOutcome judge() override {
    bool read_any = false;
    std::vector<std::string> messages;
    for (const FabricCounters& fabric : fabrics()) {
      read_any = read_any || !fabric.sweep.ports.empty();
      for (const std::string& message : describe_failures(fabric.snapshot, names_)) {
        messages.push_back(fabric.snapshot.via + ": " + message);
      }
    }
    for (const std::string& message : told_.new_among(messages)) context_.report(message);
    if (!read_any) return RunOutcome::failed;
    return messages.empty() ? RunOutcome::healthy : RunOutcome::incomplete;
  }

  void print() override {
    std::optional<FabricsDocument> document;
    if (rounds_.json) document.emplace(context_.out);
    for (const FabricCounters& fabric : fabrics()) {
      if (document) {
        fabric.write(document->fabric(fabric.snapshot.via));
      } else {
        fabric.print(context_.out, rounds_.interval.has_value());
      }
    }
  }

 private:
  [[nodiscard]] std::vector<FabricCounters> fabrics() const {
    std::vector<FabricCounters> all;
    for (const auto& watch : watches) all.push_back({watch->snapshot(), watch->deltas(), names_});
    for (const Snapshot& snapshot : from_file) all.push_back({snapshot, {}, names_});
    return all;
  }

  Context& context_;
  const Rounds& rounds_;
  const NodeNameMap& names_;
  size_t running_ = 0;
  RepeatFilter told_;
};

}  // namespace

Result<Ending> read_fabrics(Context& context, const Rounds& rounds, FabricSource& source, const OnlyOption& only) {
  if (rounds.interval) IBX_TRY(source.require_live("--interval"));
  FabricRound round(context, rounds, source.names(context));
  source.discovery_options().ask_for_fdr10 = false;
  Parts parts{rounds.wanted};
  std::vector<Snapshot> fabrics;
  if (only.is_given() || !source.is_live()) fabrics = IBX_TRY(source.locate(context, only.question(), parts));
  if (only.is_given()) {
    const NodeChoice choice = IBX_TRY(only.choose(context, source, fabrics));
    parts.scope.ports = [choice](const Graph& graph) { return choice.cable_ends(graph); };
  }
  WatchOptions options = source.watch_options(parts).for_long_runs();
  options.verify_every_lid = rounds.interval.has_value();
  if (!source.is_live()) {
    for (Snapshot& snapshot : fabrics) {
      snapshot.note_absent_counters();
      if (only.is_given()) keep_readings_at(*snapshot.counters, snapshot.graph(), parts.scope.ports(snapshot.graph()));
    }
    round.from_file = std::move(fabrics);
  } else {
    round.watches = IBX_TRY(only.is_given() ? source.watches_from(context, std::move(fabrics), options)
                                            : source.watches(context, options));
  }
  return run_rounds(context, rounds, round);
}

}  // namespace ibx::applets::perfquery
