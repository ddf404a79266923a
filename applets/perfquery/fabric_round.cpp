#include <list>
#include <set>

#include "applets/perfquery/counter_output.h"
#include "applets/perfquery/rounds.h"
#include "base/text.h"
#include "collect/watch.h"

namespace ibx::applets::perfquery {
namespace {

// One line of failures[], whichever step it came from.
struct Problem {
  std::string_view step;
  std::string_view kind;
  std::optional<NodeIndex> node;
  std::optional<PortNumber> port;
  std::optional<PortRef> behind;
  std::string message;
};

// What one update of one fabric found, for printing.
class FabricView {
 public:
  FabricView(std::string_view via, const FabricWatch& watch, const NodeNameMap& names)
      : via_(via), watch_(watch), graph_(watch.discovery().graph), names_(names) {}

  [[nodiscard]] std::vector<Problem> problems() const {
    const NodeNamer namer = [this](const Node& node) { return name_of(node); };
    std::vector<Problem> all;
    for (const DiscoveryFailure& failure : watch_.discovery().failures) {
      all.push_back({"discovery", to_string(failure.kind), failure.node, failure.port, failure.via,
                     describe(failure, graph_, namer)});
    }
    for (const SweepFailure& failure : watch_.sweep().failures) {
      all.push_back({"counters", to_string(failure.kind), failure.node, failure.port, std::nullopt,
                     describe(failure, graph_, namer)});
    }
    if (const auto& why = watch_.sweep().not_run) all.push_back({"counters", "not_run", {}, {}, {}, why->message});
    return all;
  }

  void print(Output& out, bool rates) const {
    const CounterSweep& sweep = watch_.sweep();
    if (sweep.ports.empty()) return;
    out.print("# {}{}: {} of {} read{}\n", rates ? time_of_day() + " " : "", without_controls(via_), sweep.ports.size(),
              count_of(sweep.linked_ports, "linked port"),
              watch_.complete() ? "" : "; INCOMPLETE, " + count_of(problems().size(), "failure"));
    std::vector<std::string> names;
    size_t width = 0;
    for (const Node& node : graph_.nodes()) width = std::max(width, names.emplace_back(name_of(node)).size());
    const auto peer_of = [&](PortRef port) {
      const std::optional<PortRef> peer = graph_.port(port).peer;
      return peer ? fmt::format("{}[{}]", names[peer->node], peer->port) : "?";
    };
    CounterTable table(out, rates ? CounterTable::Shows::rates : CounterTable::Shows::totals, width,
                       width + std::string_view("[254]").size());
    for (const size_t place : places_by_name(names)) {
      const PortRef port = sweep.ports[place].port;
      if (!rates) {
        table.row(names[port.node], port.port, peer_of(port), sweep.ports[place].counters);
      } else if (const PortDelta* delta = delta_at(port)) {
        table.row(names[port.node], port.port, peer_of(port), *delta);
      }
    }
  }

  void write(FabricsDocument& document) const {
    JsonWriter& json = document.fabric(via_);
    json.member("time", wall_clock_seconds());
    json.member("complete", watch_.complete());
    json.member("linked_ports", watch_.sweep().linked_ports);
    {
      const auto ports = json.key("ports").array();
      for (const PortReading& reading : watch_.sweep().ports) write_reading(json, reading);
    }
    const auto failures = json.key("failures").array();
    for (const Problem& problem : problems()) write_problem(json, problem);
  }

 private:
  [[nodiscard]] std::string name_of(const Node& node) const {
    return names_.name_of(node.guid(), node.description.text());
  }

  [[nodiscard]] std::vector<size_t> places_by_name(const std::vector<std::string>& names) const {
    const std::vector<PortReading>& ports = watch_.sweep().ports;
    std::vector<size_t> places(ports.size());
    for (size_t i = 0; i < places.size(); ++i) places[i] = i;
    std::sort(places.begin(), places.end(), [&](size_t a, size_t b) {
      return std::tie(names[ports[a].port.node], a) < std::tie(names[ports[b].port.node], b);
    });
    return places;
  }

  [[nodiscard]] const PortDelta* delta_at(PortRef port) const {
    const std::vector<PortDelta>& deltas = watch_.deltas();
    const auto found =
        std::partition_point(deltas.begin(), deltas.end(), [&](const PortDelta& delta) { return delta.port < port; });
    return found != deltas.end() && found->port == port ? &*found : nullptr;
  }

  void write_node(JsonWriter& json, NodeIndex index) const {
    const Node& node = graph_.node(index);
    json.member("node", node.description_unread ? std::nullopt : std::optional(node.description.text()));
    json.member("guid", node.guid());
    if (const auto named = names_.names().find(node.guid()); named != names_.names().end()) {
      json.member("name", named->second);
    }
  }

  void write_end(JsonWriter& json, std::string_view key, std::optional<PortRef> end) const {
    if (!end) return json.member(key, nullptr);
    const auto object = json.key(key).object();
    write_node(json, end->node);
    json.member("port", end->port);
  }

  void write_reading(JsonWriter& json, const PortReading& reading) const {
    const auto entry = json.object();
    write_node(json, reading.port.node);
    json.member("port", reading.port.port);
    json.member("port_guid", reading.guid);
    json.member("lid", graph_.node(reading.port.node).lid(reading.port.port));
    write_end(json, "peer", graph_.port(reading.port).peer);
    write_counters(json, reading.counters);
    if (const PortDelta* delta = delta_at(reading.port)) write_delta(json, *delta);
  }

  void write_problem(JsonWriter& json, const Problem& problem) const {
    const auto entry = json.object();
    json.member("step", problem.step);
    json.member("kind", problem.kind);
    if (problem.node) {
      write_node(json, *problem.node);
    } else {
      json.member("node", nullptr);
      json.member("guid", nullptr);
    }
    json.member("port", problem.port);
    write_end(json, "behind", problem.behind);
    json.member("message", problem.message);
  }

  std::string_view via_;
  const FabricWatch& watch_;
  const Graph& graph_;
  const NodeNameMap& names_;
};

class FabricRound final : public Round {
 public:
  FabricRound(Context& context, const Rounds& rounds, const std::vector<Connection>& connections,
              const NodeNameMap& names)
      : context_(context), rounds_(rounds), names_(names) {
    const WatchOptions options{.wanted = rounds.wanted, .ask_for_fdr10 = false, .keep_silent_nodes = true};
    for (const Connection& connection : connections) {
      fabrics_.emplace_back(std::piecewise_construct, std::tuple(connection.via),
                            std::forward_as_tuple(*connection.engine, options));
    }
  }

  void read(std::function<void()> done) override {
    running_ = fabrics_.size();
    for (auto& [via, watch] : fabrics_) {
      watch.update([this, done] {
        if (--running_ == 0) done();
      });
    }
  }

  int judge() override {
    bool read_any = false;
    std::set<std::string> reported;
    for (const auto& [via, watch] : fabrics_) {
      read_any = read_any || !watch.sweep().ports.empty();
      for (const Problem& problem : FabricView(via, watch, names_).problems()) {
        const std::string& line = *reported.insert(fmt::format("{}: {}", via, problem.message)).first;
        if (!reported_.contains(line)) context_.report(line);
      }
    }
    reported_ = std::move(reported);
    if (!read_any) return exit_failed;
    return reported_.empty() ? exit_success : exit_incomplete;
  }

  void print() override {
    std::optional<FabricsDocument> document;
    if (rounds_.json) document.emplace(context_.out);
    for (const auto& [via, watch] : fabrics_) {
      const FabricView view(via, watch, names_);
      document ? view.write(*document) : view.print(context_.out, rounds_.interval.has_value());
    }
  }

 private:
  Context& context_;
  const Rounds& rounds_;
  const NodeNameMap& names_;
  std::list<std::pair<std::string, FabricWatch>> fabrics_;
  size_t running_ = 0;
  std::set<std::string> reported_;  // in the last round, so that a lasting failure is told once
};

}  // namespace

Result<int> read_fabrics(Context& context, const Rounds& rounds, const std::vector<Connection>& connections,
                         const NodeNameMap& names) {
  FabricRound round(context, rounds, connections, names);
  return run_rounds(context, rounds, round);
}

}  // namespace ibx::applets::perfquery
