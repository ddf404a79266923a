#pragma once

#include <memory>

#include "sim/faults.h"
#include "sim/kernel_queue.h"
#include "sim/subnet.h"

namespace ibx::sim {

class Attachment;

// A simulated subnet that carries MADs: to its nodes' agents, and back through the event loop's timers.
class Fabric final : public Subnet {
 public:
  Fabric(EventLoop& loop, Graph graph, const SubnetOptions& options = {});

  // Opens an end port, as a program on that node would. The fabric must outlive the transport.
  [[nodiscard]] std::unique_ptr<Transport> attach(PortRef port, std::string device = "sim0");
  // Whoever has a port of this node open loses it for good.
  void remove_device(NodeIndex node);

  // Takes the place of the class's agent; null leaves the class unanswered.
  void install(MadClass mad_class, std::unique_ptr<Agent> agent);
  // The installed agent of this type, or null.
  template <typename T>
  [[nodiscard]] T* agent() const {
    for (const auto& [mad_class, installed] : agents_) {
      if (auto* found = dynamic_cast<T*>(installed.get())) return found;
    }
    return nullptr;
  }
  // For agents: sends a request, such as a Report, to the program at `to` that serves them.
  void send_unsolicited(PortRef from, Lid to, const Mad& mad);

  [[nodiscard]] Faults& faults() { return faults_; }
  [[nodiscard]] NodeFaults& faults(NodeIndex node) { return faults_.nodes[node]; }
  void silence(NodeIndex node, const Silence& what = {}) { faults(node).silence = what; }
  [[nodiscard]] Tally& tally() { return tally_; }

 private:
  friend class Attachment;

  struct Answer {
    Message message;
    TimePoint time;
  };

  // Null for a class that has no window.
  KernelQueue* kernel_queue(PortRef port, MadClass mad_class);
  std::optional<Answer> exchange(PortRef sender, const Endpoint& to, const Mad& mad);
  // `passed` gets the switches that forward a directed SMP.
  std::optional<PortRef> trace(PortRef sender, const Endpoint& to, const Mad& mad,
                               std::vector<NodeIndex>& passed) const;
  std::optional<TimePoint> pass_through(std::span<const NodeIndex> switches, TimePoint time);
  std::optional<TimePoint> queue_at(NodeIndex node, TimePoint arrival, Duration work, bool smp);
  std::optional<Message> serve(const Delivery& delivery, PortRef entry, const Endpoint& to, NodeFaults& node);
  [[nodiscard]] std::optional<PortRef> enter_by_lid(PortRef sender, Lid lid) const;
  void count(const Mad& mad);
  bool loses(NodeFaults& node);
  bool happens(double chance);
  double random_fraction();
  void on_link_change(const Link& link, bool up) override;
  void on_restart(NodeIndex node) override;

  Faults faults_;
  Tally tally_;
  std::unordered_map<NodeIndex, TimePoint> busy_until_;
  std::map<std::pair<PortRef, MadClass>, KernelQueue> kernel_queues_;
  std::vector<Attachment*> attachments_;
  std::map<MadClass, std::unique_ptr<Agent>> agents_;
};

}  // namespace ibx::sim
