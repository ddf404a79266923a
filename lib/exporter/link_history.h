#pragma once

#include <map>
#include <unordered_map>

#include "config/node_name_map.h"
#include "exporter/metrics_text.h"
#include "model/snapshot.h"

namespace ibx {

// The switches and switch ports that have been seen up. A snapshot simply lacks what has died, and Prometheus cannot
// alert on a series that has vanished.
class LinkHistory {
 public:
  // Forgets all but this graph.
  void start_from(const Graph& graph, const NodeNameMap& names);
  // Takes note of the snapshot, and gives infiniband_port_host_info, infiniband_switch_up, _port_up and
  // _port_down_info.
  std::vector<MetricFamily> update(const Snapshot& snapshot, const NodeNameMap& names);

 private:
  struct Cable {
    Guid far_node{};  // zero for a node that has never answered
    PortNumber far_port = 0;
    bool was_up = false;
    bool is_internal = false;
    Guid far_port_guid{};
  };
  struct Switch {
    Guid port_guid{};
    Guid whole{};               // the same for the chips of a switch that has one for each plane
    std::vector<Cable> cables;  // by port number
  };
  struct Writer;

  void note(const Graph& graph, const NodeNameMap& names);
  static void forget_moved_cables(const Graph& graph, Guid guid, Switch& seen);
  static bool was_replaced(const Graph& graph, const Switch& seen);

  std::map<Guid, Switch> switches_;  // all by node GUID
  std::unordered_map<Guid, std::string> names_, hosts_;
};

}  // namespace ibx
