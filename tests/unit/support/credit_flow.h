// A model of credit flow, packet by packet. It knows nothing of how jams are looked for.
#pragma once

#include <deque>
#include <map>

#include "model/graph.h"

namespace ibx {

// All links are equally fast: one packet a step. Each input of a switch has a buffer, which all outputs share, and a
// packet crosses a link only if the buffer beyond it has room.
class CreditFlow {
 public:
  struct Tally {
    double sending = 0, waiting = 0;  // shares of the steps
  };

  explicit CreditFlow(const Graph& graph) : graph_(graph) {}

  // `path` has the port by which it leaves each node. A host sends one flow, at this share of its link's rate.
  void add_flow(std::vector<PortRef> path, double rate) { flows_.push_back({std::move(path), rate}); }
  void slow_down(NodeIndex host, double rate) { slow_hosts_[host] = {rate}; }

  std::map<PortRef, Tally> run() {
    constexpr int settling = 400, measured = 1000;
    for (int step = 0; step < settling + measured; ++step) {
      for (Flow& flow : flows_) {
        for (flow.due += flow.rate; flow.due >= 1; flow.due -= 1) queues_[flow.path.front()].push_back({&flow, 0});
      }
      for (auto& [host, intake] : slow_hosts_) intake.room = std::min(2.0, intake.room + intake.rate);
      send(step < settling ? 0 : 1.0 / measured);
    }
    return tallies_;
  }

 private:
  static constexpr int buffer_size = 8;

  struct Flow {
    std::vector<PortRef> path;
    double rate, due = 0;
  };
  struct Packet {
    const Flow* flow;
    size_t hop;
  };
  struct Intake {
    double rate, room = 0;
  };

  bool take_credit(PortRef port) {
    const NodeIndex far = graph_.port(port).peer.value().node;
    if (graph_.node(far).is_switch()) {
      if (buffered_[port] == buffer_size) return false;
      ++buffered_[port];
    } else if (const auto slow = slow_hosts_.find(far); slow != slow_hosts_.end()) {
      if (slow->second.room < 1) return false;
      slow->second.room -= 1;
    }
    return true;
  }

  void send(double weight) {
    std::vector<Packet> sent;
    for (auto& [port, queue] : queues_) {
      if (queue.empty()) continue;
      if (!take_credit(port)) {
        tallies_[port].waiting += weight;
        continue;
      }
      tallies_[port].sending += weight;
      sent.push_back(queue.front());
      queue.pop_front();
    }
    for (const auto& [flow, hop] : sent) {
      if (hop > 0) --buffered_[flow->path[hop - 1]];
      if (hop + 1 < flow->path.size()) queues_[flow->path[hop + 1]].push_back({flow, hop + 1});
    }
  }

  const Graph& graph_;
  std::deque<Flow> flows_;
  std::map<NodeIndex, Intake> slow_hosts_;
  std::map<PortRef, std::deque<Packet>> queues_;  // by the port to leave by
  std::map<PortRef, int> buffered_;               // by the port that sent them
  std::map<PortRef, Tally> tallies_;
};

}  // namespace ibx
