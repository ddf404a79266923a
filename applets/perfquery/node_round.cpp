#include "applets/perfquery/counter_output.h"
#include "applets/perfquery/rounds.h"
#include "node/node_watch.h"

namespace ibx::applets::perfquery {
namespace {

class NodeRound final : public Round {
 public:
  NodeRound(Context& context, const Rounds& rounds, std::string_view via, const PmaClient& client, PortPlan plan,
            const LidFollower::Search& search)
      : context_(context), json_(rounds.json), via_(via), watch_(client, std::move(plan), rounds.wanted) {
    if (search) follower_.emplace(client.engine(), client.agent().lid, search);
  }

  void read(std::function<void()> done) override { watch_.update(std::move(done)); }

  int judge() override {
    if (follower_) follow();
    if (!watch_.failure()) return exit_success;
    context_.report(message_for(*watch_.failure()));
    return watch_.entries().empty() ? exit_failed : exit_incomplete;
  }

  void print() override { json_ ? write_document() : print_rows(); }

 private:
  void follow() {
    const auto moved = follower_->check();
    if (!moved) return watch_.disown(moved.error().message);
    if (!*moved) return;
    context_.report(fmt::format("the port has moved from LID {} to LID {}", raw(watch_.lid()), raw((*moved)->lid)));
    watch_.disown({});
    watch_.move_to(**moved);
    wait_for<bool>(context_.loop, [this](auto done) { watch_.update([done] { done(true); }); });
  }

  [[nodiscard]] std::string message_for(const Failure& failure) const {
    return fmt::format("cannot read {} of LID {}{}: {}", failure.attribute, raw(watch_.lid()),
                       failure.port ? fmt::format(" port {}", *failure.port) : "", failure.reason);
  }

  // One heading serves all rounds, as in vmstat.
  void print_rows() {
    const std::string label = fmt::format("{} LID {}", time_of_day(), raw(watch_.lid()));
    for (const NodeWatch::Entry& entry : watch_.entries()) {
      if (!entry.delta) continue;
      if (!table_) table_.emplace(context_.out, CounterTable::Shows::rates, label.size(), 0);
      table_->row(label, entry.port, {}, *entry.delta);
    }
  }

  void write_document() const {
    FabricsDocument document(context_.out);
    JsonWriter& json = document.fabric(via_);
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

  Context& context_;
  bool json_;
  std::string_view via_;
  NodeWatch watch_;
  std::optional<LidFollower> follower_;
  std::optional<CounterTable> table_;
};

}  // namespace

Result<int> watch_node(Context& context, const Rounds& rounds, std::string_view via, PmaClient& client,
                       const PortSelection& selection, const LidFollower::Search& search) {
  IBX_TRY(check_selection(client, selection));
  PortPlan plan = IBX_TRY(plan_selection(client, selection));
  NodeRound round(context, rounds, via, client, std::move(plan), search);
  return run_rounds(context, rounds, round);
}

}  // namespace ibx::applets::perfquery
