#pragma once

#include <limits>
#include <memory>

#include "mad/request.h"

namespace ibx {

struct EngineOptions {
  Duration timeout = std::chrono::milliseconds(1000);  // how long an answer may take
  unsigned retries = 5;    // early resends all fall in the first half of `timeout`; costly ones stop at 2
  unsigned max_smps = 32;  // in flight at once; 0 is no limit
  unsigned max_gmps = 64;  // the same for each other class
  uint64_t m_key = 0;      // put into every SMP that has none, where no folder has keys
  // Overdue SMPs count here too, until they are answered or the kernel gives them up.
  unsigned max_unanswered_smps = std::numeric_limits<unsigned>::max();
  std::vector<std::string> key_folders;  // with OpenSM's files, one for each fabric
  std::string default_key_folder;        // in place of those, and only if it has keys for the local port

  // As the user asks with -o: never more than so many, whatever it costs. 0 is no limit.
  void limit_smps(unsigned most) {
    max_smps = most;
    max_unanswered_smps = most == 0 ? std::numeric_limits<unsigned>::max() : most;
  }
};

struct EngineTally {
  uint64_t sent = 0;  // every MAD, resends included
  uint64_t resent = 0;
  uint64_t timed_out = 0;
};

enum class RequestId : uint64_t {};
class KeyRing;

// Sends requests through one port and matches their replies. It paces them, resends, retries BUSY and follows
// redirects. It never blocks; completions run from the event loop, never from inside submit() or cancel().
// Destroying it drops the completions that have not run, which a completion itself must not do.
class Engine {
 public:
  using UnsolicitedHandler = std::function<void(const Endpoint& from, const Mad& mad)>;

  Engine(EventLoop& loop, Transport& transport, const EngineOptions& options = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // A queued request takes about 500 bytes, so a sweep should keep only a few thousand submitted.
  RequestId submit(const Request& request, Completion completion);
  // It is not sent again, and its completion will not run. Harmless for a request that has ended.
  void cancel(RequestId id);

  // For one-shot commands: submits, and runs the loop until the end. `whole` stays valid until the next call().
  MadResult<Reply> call(const Request& request);

  // For requests from others, such as the SA's Reports, and for answering them.
  void on_unsolicited(UnsolicitedHandler handler);
  Result<> respond(const Endpoint& to, const Mad& response);

  // Why the port is gone, once it is. Every request fails from then on.
  [[nodiscard]] const std::optional<Error>& port_lost() const;

  [[nodiscard]] EventLoop& loop() const;
  [[nodiscard]] Transport& transport() const;
  [[nodiscard]] const LocalPort& port() const { return transport().port(); }
  [[nodiscard]] const EngineOptions& options() const;
  [[nodiscard]] const EngineTally& tally() const;
  [[nodiscard]] KeyRing& keys() const;

 private:
  class Core;
  std::unique_ptr<Core> core_;
};

}  // namespace ibx
