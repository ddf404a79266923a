#pragma once

#include <optional>
#include <random>
#include <string>
#include <unordered_map>

#include "mad.h"

namespace umadd {

// What ibsim leaves out: time, queues and loss.
class Wire {
 public:
  // Takes words such as "timed loss 0.02".
  void configure(const std::string& words);

  bool has_queues() const { return settings_.service > 0 || settings_.latency > 0; }
  Micros one_way() const { return (settings_.service + settings_.latency) / 2; }
  // Whether a device that is opened now gets a SocketChannel.
  bool uses_sockets() const { return settings_.sockets; }
  bool loses_next();
  // How many requests of this class may await an answer on one port; 0 is no limit.
  size_t kernel_window(uint8_t mgmt_class) const;

  // Books `request` at `node`. Gives the time at which the reply is due, or nothing if the node's queue is full.
  std::optional<Micros> admit(const std::string& fabric, uint64_t node, const Mad& request);

 private:
  struct Settings {
    Micros service = 0;   // a node answers one MAD at a time, each taking this long
    Micros latency = 0;   // the rest of a round trip, which MADs spend side by side
    int smp_backlog = 8;  // MADs that a busy node queues before it drops
    int gmp_backlog = 32;
    double loss = 0;
    size_t smp_window = 128;
    size_t sa_window = 16;
    uint64_t late_node = 0;  // a GUID
    Micros lateness = 0;
    bool sockets = false;
  };

  Settings settings_;
  std::unordered_map<std::string, std::unordered_map<uint64_t, Micros>> busy_until_;
  std::mt19937 random_{1};
};

}  // namespace umadd
