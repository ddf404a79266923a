#pragma once

#include <functional>
#include <memory>

#include "base/event_loop.h"
#include "base/result.h"
#include "port/local_port.h"
#include "wire/mad.h"

// What the daemon needs of libibverbs, and umad lacks: port events, and datagrams to a multicast group.
namespace ibx::acm {

inline constexpr uint32_t multicast_qp = 0xffffff;

// The far end of a datagram: a group, or one of its members.
struct DatagramPeer {
  Gid gid;
  Lid lid{};
  uint32_t qp = multicast_qp;
  uint8_t sl = 0;
  uint8_t rate = 0;  // the SA's code; zero is the port's own
};

// A datagram queue pair in one partition. Everything that it sends has a global route header.
class DatagramSocket {
 public:
  // Called from the event loop. Neither may destroy the socket.
  struct Listener {
    std::function<void(const DatagramPeer& from, Bytes payload)> received;
    std::function<void(const Error& why)> broke;  // for good
  };

  virtual ~DatagramSocket() = default;

  // Takes what is sent to this group, in place of any earlier one. The port must have joined it at the SA.
  virtual Result<> attach(const DatagramPeer& group) = 0;
  virtual Result<> send(const DatagramPeer& to, const Mad& message) = 0;
};

enum class PortEvent : uint8_t {
  changed,     // its state, LID, GID, P_Keys or SM
  reregister,  // the SM has forgotten all joins and subscriptions, as after a restart
  lost,
};

// One port: an adapter's in the product, a fake in tests. It must outlive its sockets.
class VerbsPort {
 public:
  // Called from the event loop. It must not destroy the port.
  using OnEvent = std::function<void(PortEvent)>;

  virtual ~VerbsPort() = default;

  virtual Result<std::unique_ptr<DatagramSocket>> open_socket(uint16_t pkey_index,
                                                              DatagramSocket::Listener listener) = 0;
  // The SA's code, or zero if it cannot be read.
  [[nodiscard]] virtual uint8_t active_mtu() const = 0;
};

Result<std::unique_ptr<VerbsPort>> open_verbs_port(EventLoop& loop, const PortName& name, VerbsPort::OnEvent on_event);

}  // namespace ibx::acm
