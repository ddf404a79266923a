#pragma once

#include <optional>

#include "base/event_loop.h"
#include "base/result.h"
#include "port/local_port.h"
#include "wire/mad.h"

namespace ibx {

inline constexpr uint32_t well_known_qkey = 0x80010000;
// The largest reply that is taken: a table of about sixteen million path records.
inline constexpr size_t max_reply_size = size_t{1} << 30;

// The far end of a MAD. SMPs use QP 0 and only the LID, whatever the rest says.
struct Endpoint {
  Lid lid{};
  uint8_t sl = 0;
  uint32_t qp = 1;
  uint32_t qkey = well_known_qkey;
  uint16_t pkey = 0;       // a value, not a table index; 0 is the default partition
  std::optional<Gid> gid;  // sends a global route header
  friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

class SharedWindow;

// An open port: MADs out, MADs in. It does not match, retry or time out.
class Transport {
 public:
  // Called from the event loop, never from inside send(). It must not destroy the transport.
  class Receiver {
   public:
    // `message` is at least a MAD header; an SA table comes whole, as one 56-byte header and all its records.
    virtual void on_message(const Endpoint& from, Bytes message) = 0;
    // The port is gone for good, as when its device is removed.
    virtual void on_port_lost(const Error& why) = 0;

   protected:
    ~Receiver() = default;
  };

  virtual ~Transport() = default;

  [[nodiscard]] virtual const LocalPort& port() const = 0;
  // Brings port() up to date.
  virtual Result<> refresh() = 0;

  // Null stops delivery.
  virtual void set_receiver(Receiver* receiver) = 0;
  // A reply is delivered if it comes within `listen`; zero expects none. Only the low 32 bits of a request's
  // transaction id come back. Until the reply or the end of `listen`, the request counts in the kernel's window.
  virtual Result<> send(const Endpoint& to, const Mad& mad, Duration listen) = 0;
  // Null where no other process shares the kernel's window for this class.
  virtual SharedWindow* shared_window(MadClass /*mad_class*/) { return nullptr; }
  // Has others' requests of this class and method delivered too, such as the SA's Reports. Fails if another program on
  // this port serves them.
  virtual Result<> serve(MadClass mad_class, Method method) = 0;
  // The same for a vendor's class, under an OUI other than the one in its facts.
  virtual Result<> serve_under_oui(MadClass /*mad_class*/, Method /*method*/, uint32_t oui) {
    return fail("{} cannot take requests under the OUI {:#08x}", to_string(port().name), oui);
  }
};

}  // namespace ibx
