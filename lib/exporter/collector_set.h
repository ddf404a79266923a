#pragma once

#include <list>
#include <set>

#include "exporter/collector.h"

namespace ibx {

// Has a collector for each fabric, and for each local port that was up and has gone down. It adds collectors for ports
// that come up later, and keeps only one where several ports lead into one fabric.
class CollectorSet {
 public:
  using PortLister = std::function<std::vector<PortChoice>()>;

  // The connections lead into distinct fabrics, and `missed` ports are not open. The options must outlive this.
  CollectorSet(EventLoop& loop, std::span<Connection> connections, std::span<const std::string> missed,
               const EngineOptions& engine, const CollectorOptions& options);

  // Asks for the ports now, and again in each interval. `spares` are known to lead into the collectors' fabrics.
  void follow_ports(PortLister list_ports, std::span<const std::string> spares);
  // Lets the sweeps under way end, and starts no others.
  void stop_after_this_sweep();
  [[nodiscard]] bool have_all_swept() const;
  // infiniband_exporter_accepted_up, for a run that should reach them all. Empty until each port has been swept.
  [[nodiscard]] MetricFamily accepted_fabrics_reached() const;
  // Leaves out a new port until its first sweep has shown that no other port reads its fabric.
  [[nodiscard]] std::vector<const FabricMetrics*> metrics() const;

 private:
  struct Member {
    template <typename... Arguments>
    explicit Member(Arguments&&... arguments) : collector(std::forward<Arguments>(arguments)...) {}

    Collector collector;
    bool came_later = false;
    bool is_redundant = false;  // it cannot be removed from inside its own sweep
    bool was_up = false;        // at the last look
  };

  Member& add(const std::string& via);
  void watch_for_repeats(Member& member);
  void look_at_ports();
  void remove_redundant();

  EventLoop& loop_;
  EngineOptions engine_;
  const CollectorOptions& options_;
  std::list<Member> members_;     // of two on one fabric, the first stays
  std::set<std::string> spares_;  // ports that are up, on a fabric that another port reads
  PortLister list_ports_;
  Timer next_look_{loop_}, removal_{loop_};
};

}  // namespace ibx
