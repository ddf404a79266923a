#pragma once

#include <deque>
#include <map>
#include <set>

#include "collect/discovery.h"
#include "collect/link_tours.h"
#include "mad/batch.h"
#include "mad/smp.h"

namespace ibx {

// The state of one discovery. discovery.cpp explores. Whenever nothing is in flight, discovery_silence.cpp finds out
// why requests went unanswered, discovery_changes.cpp works round links that went, and discovery_audit.cpp checks the
// links that were taken on trust.
class DiscoveryWalk final : public Task {
 public:
  DiscoveryWalk(Engine& engine, DiscoveryOptions options, std::function<void(Topology)> done);

 private:
  using Kind = Failure::Kind;
  using Ticket = Batch::Ticket;

  // A port that is yet to be read, with its node if that is new.
  struct Visit {
    PortRef at;
    bool new_node;
  };

  // A Get that names its destination by a port of the graph, so that it can be sent again by another route.
  struct Query {
    enum class Goal : uint8_t {
      read,     // of the node that has `subject`
      explore,  // NodeInfo from behind `subject`; needless once that port has a peer
      verify,   // the same, whether or not it has one
    };

    Goal goal;
    PortRef subject;
    std::function<void(const Route&, const Reply&)> on_answer;
    uint16_t attribute = NodeInfo::id;
    std::string_view attribute_name = NodeInfo::attribute_name;
    std::optional<PortNumber> port;
    std::function<void()> on_timeout;
    unsigned failed_rounds = 0;
  };

  struct Unanswered {
    Query query;
    Route route;
  };

  // The replies to a Get and to a PortInfo sent just before and just after it, which show the port's state at that
  // time.
  struct Bracketed {
    MadResult<Reply> before, reply, after;
  };

  struct LinkChange {
    PortRef near;
    std::optional<PortRef> far;
    unsigned losses = 0;
    bool came_back = false;
  };

  // Asking
  Ticket submit(const Request& request, Completion on_reply);
  Ticket ask(Target target, const Route& route, uint16_t attribute, uint32_t modifier, Completion on_reply);
  template <typename Attribute, typename Store>
  static Query read_of(PortRef at, std::optional<PortNumber> port, Store store) {
    const auto on_answer = [store](const Route&, const Reply& reply) { store(smp_data<Attribute>(reply)); };
    return {Query::Goal::read, at, on_answer, Attribute::id, Attribute::attribute_name, port};
  }
  void send(Query query);
  void deliver(const Query& query, const Route& route, const MadResult<Reply>& reply);
  [[nodiscard]] std::optional<Route> route_of(const Query& query) const;
  [[nodiscard]] Failure failure_of(const Query& query, const Route& route) const;
  void note_failure(Failure failure, const MadFailure& why);
  void advance();
  bool begin_next_step();
  void finish();

  // Exploring
  void examine(const Visit& visit);
  void on_port_info(PortRef port, PortInfo info);
  void ask_about_fdr10(PortRef port);
  void probe(PortRef exit);
  void on_node_info(std::optional<PortRef> from, const Route& route, const NodeInfo& info);
  void add_node(std::optional<PortRef> from, const Route& route, const NodeInfo& info);
  void meet_again(const AssumedLink& link, const NodeInfo& info);
  void assume(const AssumedLink& link);
  [[nodiscard]] bool leads_on(PortRef port) const {
    return graph_.node(port.node).is_switch() || port == graph_.origin();
  }

  // Silence
  void check_failed_routes();
  void check_hop(PortRef exit);
  void ask_again(Unanswered unanswered);
  void confirm_silence(const Unanswered& unanswered, PortRef last_hop);
  void ask_bracketed(PortRef watched, const Route& route, const Query& query, Duration timeout,
                     std::function<void(const Bracketed&)> done);
  bool shows_link_up(PortRef port, const MadResult<Reply>& reply);
  [[nodiscard]] std::vector<PortRef> exits_along(const Route& route) const;

  // Changes
  void update_port(PortRef port, PortInfo info);
  LinkChange& note_change(PortRef port);
  void lose_link(PortRef port);
  void revisit_lost_links();
  std::set<PortRef> choose_routes(bool keep_working_ones);
  [[nodiscard]] unsigned penalty_of(PortRef exit) const;
  void probe_unexplained_ports();
  void note_changed_links();
  std::vector<Link> settle_routes();

  // Auditing
  void audit_links();
  void check_link(const AssumedLink& link);
  void check_link_to_down_port(const AssumedLink& link, unsigned tries = 0, unsigned contradictions = 0);
  void check_loop(const AssumedLink& link);
  void refute(const AssumedLink& link);
  void confirm_duplicate(const AssumedLink& link);
  void report_duplicate(const AssumedLink& link);
  void withdraw(const AssumedLink& link);
  void set_trusted(PortRef end, bool trusted);
  [[nodiscard]] bool answers_as(const MadResult<Reply>& reply, PortRef expected) const;
  [[nodiscard]] std::optional<Route> route_through(PortRef exit) const {
    return graph_.node(exit.node).route.then(exit.port);
  }
  void retry_with_shorter_routes();

  Engine& engine_;
  DiscoveryOptions options_;
  std::function<void(Topology)> done_;
  TimePoint began_;
  uint64_t sent_before_;
  Topology result_;
  Graph& graph_ = result_.graph;

  std::deque<Visit> to_examine_;
  std::deque<PortRef> to_probe_;
  Batch asked_{engine_};
  std::map<PortRef, Ticket> probes_;  // under way
  std::vector<AssumedLink> to_audit_;
  std::vector<std::vector<bool>> trusted_;  // by node and port: its link was seen only from the other end
  std::set<PortRef> probed_again_;  // once each: after cables have moved, answers can contradict each other for ever
  std::vector<PortRef> out_of_reach_;
  bool stopped_growing_ = false;

  std::vector<Unanswered> unanswered_;  // their routes are yet to be checked
  std::vector<Unanswered> to_ask_again_;
  std::map<PortRef, std::set<PortRef>> next_hops_;  // of failed routes: what to check once this link proves to be up
  std::set<NodeIndex> silent_switches_;             // which no longer answer about a port that a route leaves by
  std::map<NodeIndex, PortRef> failed_entries_;     // the link by which a switch did not answer

  std::vector<LinkChange> changes_;
  std::map<PortRef, size_t> change_at_;  // by either end
  std::set<PortRef> to_revisit_;
  bool routes_are_stale_ = false;
  std::set<NodeIndex> cut_off_;      // no known link leads there any more
  std::vector<Query> held_queries_;  // until their nodes can be reached again
  std::vector<AssumedLink> held_links_;
};

}  // namespace ibx
