#include <list>

#include "applets/perfquery/counter_output.h"
#include "applets/perfquery/rounds.h"
#include "node/node_watch.h"

namespace ibx::applets::perfquery {
namespace {

// One node's share of each round.
class NodeCounters {
 public:
  NodeCounters(Context& context, const Rounds& rounds, const WatchedNode& node, PortPlan plan)
      : context_(context), watch_(node.client, std::move(plan), rounds.wanted) {
    if (node.search) follower_.emplace(node.client.engine(), node.client.agent().lid, node.search);
  }

  void read(std::function<void()> done) { watch_.update(std::move(done)); }

  RunOutcome judge() {
    if (follower_) follow();
    if (!watch_.failure()) return RunOutcome::healthy;
    context_.report(message_for(*watch_.failure()));
    return watch_.entries().empty() ? RunOutcome::failed : RunOutcome::incomplete;
  }

  // One heading serves all rounds, as in vmstat.
  void print_rows(std::optional<CounterTable>& table) const {
    const std::string label = fmt::format("{} LID {}", time_of_day(), raw(watch_.lid()));
    for (const NodeWatch::Entry& entry : watch_.entries()) {
      if (!entry.delta) continue;
      if (!table) table.emplace(context_.out, CounterTable::Shows::rates, label.size(), 0);
      table->row(label, entry.port, {}, *entry.delta);
    }
  }

  void write(JsonWriter& json) const {
    json.member("time", to_seconds(wall_clock()));
    json.member("complete", !watch_.failure());
    {
      const auto ports = json.key("ports").array();
      for (const NodeWatch::Entry& entry : watch_.entries()) {
        const auto object = json.object();
        json.member("lid", watch_.lid());
        json.member("port", entry.port);
        write_counters(json, entry.counters);
        if (entry.delta) write_delta(json, *entry.delta);
      }
    }
    const auto failures = json.key("failures").array();
    if (const auto& failure = watch_.failure()) {
      const auto object = json.object();
      json.member("step", "counters");
      json.member("kind", to_string(failure->kind));
      json.member("port", failure->port);
      json.member("message", message_for(*failure));
    }
  }

 private:
  void follow() {
    const auto moved = follower_->check();
    if (!moved) return watch_.discard_update(moved.error().message);
    if (!*moved) return;
    context_.report(fmt::format("the port has moved from LID {} to LID {}", raw(watch_.lid()), raw((*moved)->lid)));
    watch_.discard_update({});
    watch_.move_to(**moved);
    wait_for<bool>(context_.loop, [this](auto done) { watch_.update([done] { done(true); }); });
  }

  [[nodiscard]] std::string message_for(const Failure& failure) const {
    return fmt::format("cannot read {} of LID {}{}: {}", failure.attribute, raw(watch_.lid()),
                       failure.port ? fmt::format(" port {}", *failure.port) : "", failure.reason);
  }

  Context& context_;
  NodeWatch watch_;
  std::optional<LidFollower> follower_;
};

class NodeRound final : public Round {
 public:
  NodeRound(Output& out, bool json, std::string_view via) : out_(out), json_(json), via_(via) {}

  std::list<NodeCounters> nodes;

  void read(std::function<void()> done) override {
    running_ = nodes.size();
    for (NodeCounters& node : nodes) {
      node.read([this, done] {
        if (--running_ == 0) done();
      });
    }
  }

  RunOutcome judge() override {
    std::set<RunOutcome> statuses;
    for (NodeCounters& node : nodes) statuses.insert(node.judge());
    return statuses.size() == 1 ? *statuses.begin() : RunOutcome::incomplete;
  }

  void print() override {
    std::optional<FabricsDocument> document;
    if (json_) document.emplace(out_);
    for (const NodeCounters& node : nodes) {
      if (document) {
        node.write(document->fabric(via_));
      } else {
        node.print_rows(table_);
      }
    }
  }

 private:
  Output& out_;
  bool json_;
  std::string_view via_;
  size_t running_ = 0;
  std::optional<CounterTable> table_;
};

}  // namespace

Result<Ending> watch_nodes(Context& context, const Rounds& rounds, std::string_view via, std::span<WatchedNode> nodes) {
  NodeRound round(context.out, rounds.json, via);
  for (WatchedNode& node : nodes) {
    IBX_TRY(check_selection(node.client, node.selection));
    round.nodes.emplace_back(context, rounds, node, IBX_TRY(plan_selection(node.client, node.selection)));
  }
  return run_rounds(context, rounds, round);
}

}  // namespace ibx::applets::perfquery
