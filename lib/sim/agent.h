#pragma once

#include <vector>

#include "model/graph.h"
#include "port/transport.h"

namespace ibx::sim {

class Fabric;

// One MAD, or a whole SA table.
using Message = std::vector<uint8_t>;

// A MAD that has reached its node.
struct Delivery {
  PortRef at;      // the end port that it was sent to: port 0 on a switch
  PortRef sender;  // the end port that sent it
  Endpoint from;   // how to address the sender
  const Mad& mad;
};

// Serves one management class, on every node. The SA's class reaches only the master SM's port.
class Agent {
 public:
  virtual ~Agent() = default;

  // The reply, or nothing for silence. Responses, as to a Report, come here too; nothing is sent back for those.
  virtual std::optional<Message> answer(const Delivery& delivery) = 0;
  // Called after the change, when the graph shows it.
  virtual void on_link_change(const Link& /*link*/, bool /*up*/) {}
  // Called while the node's links are down.
  virtual void on_restart(NodeIndex /*node*/) {}
};

// A copy of the request, turned into its response.
Mad response_to(const Mad& request, uint16_t status = 0);
inline Message message_of(const Mad& mad) { return {mad.bytes.begin(), mad.bytes.end()}; }

// Gives a new fabric the agents of a real one.
void install_standard_agents(Fabric& fabric);

}  // namespace ibx::sim
