// The ibping protocol: a Get in a vendor's class, which a program at the far end answers with its host's name.
#pragma once

#include <functional>
#include <limits>
#include <string>

#include "mad/batch.h"
#include "wire/class_facts.h"

namespace ibx {

struct PingOptions {
  uint32_t oui = facts_of(MadClass::ping).oui;
  uint64_t count = std::numeric_limits<uint64_t>::max();
  Duration pause = std::chrono::seconds(1);  // from the end of one ping to the next
};

struct Pong {
  std::string host;  // any bytes that the server chose
  Duration round_trip;
};

struct PingTally {
  uint64_t sent = 0, received = 0, lost = 0;  // a ping in flight is neither received nor lost
  Duration shortest{}, longest{}, total{};    // round trips
  std::string host;                           // in the first reply
};

// Pings one at a time, until it is destroyed or finished(). No ping is sent twice, so that times and losses are true.
class Pinger {
 public:
  using Observer = std::function<void(const MadResult<Pong>&)>;

  Pinger(Engine& engine, const Endpoint& to, const PingOptions& options, Observer observer);

  // Also once the local port is gone.
  [[nodiscard]] bool finished() const;
  [[nodiscard]] const PingTally& tally() const { return tally_; }

 private:
  void send_after(Duration delay);
  void send();
  void take(const MadResult<Pong>& pong);

  Endpoint to_;
  PingOptions options_;
  Observer observer_;
  PingTally tally_;
  Timer next_;
  Batch batch_;
};

// Answers pings for as long as the engine lives.
Result<> serve_pings(Engine& engine, uint32_t oui, const std::string& host);

// "host.domain", as the stock server answers.
std::string host_and_domain();

}  // namespace ibx
