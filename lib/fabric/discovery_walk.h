#pragma once

#include <deque>
#include <map>
#include <set>

#include "fabric/discovery.h"
#include "fabric/link_tours.h"

namespace ibx {

// The state of one discovery. discovery.cpp explores; discovery_audit.cpp then checks the links that it took on trust.
class Discoverer::Walk {
 public:
  Walk(Engine& engine, DiscoveryOptions options, std::function<void(Discovery)> done);
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  ~Walk();

 private:
  using Kind = DiscoveryFailure::Kind;
  enum class Ticket : uint64_t {};

  // A port that is yet to be read, with its node if that is new.
  struct Visit {
    PortRef at;
    Route route;
    bool new_node;
  };

  // Asking
  Ticket ask(Target target, const Route& route, uint16_t attribute, uint32_t modifier, Completion on_reply);
  template <typename Attribute, typename Store>
  void read(const Visit& visit, std::optional<PortNumber> port, Store store);
  void advance();
  void finish();
  void note_failure(DiscoveryFailure failure, const MadFailure& why);

  // Exploring
  void examine(const Visit& visit);
  void on_port_info(const Visit& visit, PortNumber number, PortInfo info);
  void ask_about_fdr10(const Visit& visit, PortNumber number);
  void probe(PortRef exit);
  void on_probe_reply(std::optional<PortRef> from, const Route& route, const MadResult<Reply>& reply);
  void add_node(std::optional<PortRef> from, const Route& route, const NodeInfo& info);
  void meet_again(const Claim& claim, const Route& route, const NodeInfo& info);
  void link(const Claim& claim);

  // Auditing
  void audit_claims();
  void check_claim(const Claim& claim);
  void check_claim_on_down_port(const Claim& claim);
  void check_loop(const Claim& claim);
  void refute(const Claim& claim);
  void report_duplicate(const Claim& claim);
  void withdraw(const Claim& claim);
  [[nodiscard]] bool answers_as(const MadResult<Reply>& reply, PortRef expected) const;
  [[nodiscard]] std::optional<Route> route_through(PortRef exit) const {
    return graph_.node(exit.node).route.then(exit.port);
  }
  void retry_with_shorter_routes();

  Engine& engine_;
  DiscoveryOptions options_;
  std::function<void(Discovery)> done_;
  TimePoint began_;
  uint64_t sent_before_;
  Discovery result_;
  Graph& graph_ = result_.graph;

  std::deque<Visit> to_examine_;
  std::deque<PortRef> to_probe_;
  std::unordered_map<Ticket, RequestId> asked_;
  uint64_t tickets_issued_ = 0;
  std::map<PortRef, Ticket> probes_;        // under way
  std::vector<Claim> claims_;               // not yet audited
  std::vector<std::vector<bool>> trusted_;  // by node and port: its link rests on a claim alone
  std::set<PortRef> probed_again_;  // once each: after cables have moved, answers can contradict each other for ever
  std::vector<PortRef> out_of_reach_;
  bool stopped_growing_ = false;
};

}  // namespace ibx
