#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "port/transport.h"

namespace ibx {

// Who will do the work of a request. Requests of one class for one target share a queue and a small limit.
struct Target {
  enum class Kind : uint8_t {
    node,     // when it turns out to be silent, its whole queue for that class fails after one wait
    unknown,  // whatever is behind a port; many of these may reach one node, so they share one limit
    service,  // the SA: its requests succeed or fail one by one, and its callers set the pace
  };

  Kind kind = Kind::unknown;
  uint64_t id = 0;

  // `id` is anything that tells nodes apart: a GUID, or else a LID.
  static Target node(uint64_t id) { return {Kind::node, id}; }
  static Target service() { return {Kind::service, 0}; }

  friend bool operator==(Target, Target) = default;
};

enum class Resend : uint8_t {
  by_method,      // after the timeout for the SA's Gets and tables, early for other Gets, never otherwise
  early,          // soon and again; the last attempt is awaited for the whole timeout
  after_timeout,  // for what is costly to answer
  never,          // for what must not be done twice
};

struct Request {
  Endpoint to;
  Mad mad;  // the engine sets its transaction id
  Target target;
  Resend resend = Resend::by_method;
  std::optional<Duration> timeout;  // how long an answer may take; none: the engine's
};

// A reply whose status is zero.
struct Reply {
  Mad mad;      // the first 256 bytes, padded with zeros
  Bytes whole;  // all of it; valid only during the completion
};

struct MadFailure {
  enum class Kind : uint8_t {
    timeout,
    busy,    // still BUSY after several tries
    status,  // refused; see `status`
    too_many_redirects,
    bad_reply,  // too short, or about something else
    local,      // could not be sent, or the port is gone; see `detail`
    no_key,     // not sent, since its M_Key is unknown; or ignored by a port that is known to want one. See `detail`
  };

  Kind kind = Kind::timeout;
  MadClass mad_class{};
  uint16_t status = 0;
  std::string detail;

  // The node answered that it does not have this attribute or method.
  [[nodiscard]] bool unsupported() const;
};

// What happened, in words such as "no answer". The caller adds what was asked, and of whom.
std::string describe(const MadFailure& failure);

template <typename T>
using MadResult = Result<T, MadFailure>;
using Completion = std::function<void(const MadResult<Reply>&)>;

}  // namespace ibx
