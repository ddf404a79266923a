#pragma once

#include <functional>
#include <unordered_map>

#include "sim/agent.h"

namespace ibx::sim {

// Which requests a node ignores: all, unless narrowed. Either class of SMP stands for both.
struct Silence {
  std::optional<MadClass> mad_class;
  std::optional<uint16_t> attribute;
};

struct NodeFaults {
  std::optional<Silence> silence;        // a silent switch still forwards
  Duration delay{};                      // added to each of its replies
  std::optional<Duration> service_time;  // in place of the fabric's
  Duration forwarding_time{};            // a switch's work for each directed SMP that passes, one at a time
  unsigned drop_next = 0;                // so many requests are lost
  unsigned busy_next = 0;                // so many are answered BUSY
  std::optional<Endpoint> redirect;      // requests other than SMPs that were not sent there are told to go there
};

// How the fabric misbehaves. All of it may be changed at any time.
struct Faults {
  Duration latency = std::chrono::microseconds(10);  // of a round trip, without the node's work
  Duration jitter{};                                 // up to so much more, at random, which reorders replies
  double loss = 0;                                   // the chance that a request is lost
  double busy = 0;                                   // the chance of BUSY
  uint64_t random_state = 1;                         // set it to seed the three above

  // A node works on one request at a time, and drops one that finds more than its backlog waiting.
  Duration service_time{};
  unsigned smp_backlog = 8;
  unsigned gmp_backlog = 32;

  // The kernel lets so many requests of one port await an answer, and holds back the rest. 0 is no limit.
  unsigned smp_window = 128;
  unsigned sa_window = 16;

  std::unordered_map<NodeIndex, NodeFaults> nodes;

  // Sees every reply, and may change it or its length. False drops it.
  std::function<bool(const Delivery& request, Message& reply)> tamper;
};

// Requests that were sent into the fabric.
struct Tally {
  uint64_t smps = 0;
  uint64_t performance = 0;
  uint64_t sa = 0;
  uint64_t sets = 0;            // of any class
  uint64_t lost = 0;            // by `loss` or `drop_next`
  uint64_t overflowed = 0;      // dropped for a full backlog
  uint64_t held_back = 0;       // had to wait for room in the kernel's window
  uint64_t peak_in_flight = 0;  // the most replies on their way to one open port
};

}  // namespace ibx::sim
