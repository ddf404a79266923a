#pragma once

#include <set>

#include "acm/multicast/group_message.h"
#include "acm/verbs/verbs_port.h"
#include "sim/fabric.h"
#include "sim/subnet_administrator.h"

namespace ibx::acm {

// Verbs for the ports of a simulated fabric. A datagram to a group reaches the ports that have joined it at the SA.
class FakeVerbs {
 public:
  struct Datagram {
    DatagramPeer from, to;
    Mad message;
  };

  FakeVerbs(EventLoop& loop, sim::Fabric& fabric) : loop_(loop), fabric_(fabric) {}

  Result<std::unique_ptr<VerbsPort>> open(PortRef port, VerbsPort::OnEvent on_event) {
    if (!available) return fail("no such device");
    return std::make_unique<Port>(*this, port, std::move(on_event));
  }

  void announce(PortRef port, PortEvent event) {
    for (Port* open_port : ports_) {
      if (open_port->at == port) open_port->on_event(event);
    }
  }

  void break_sockets() {
    for (Socket* socket : sockets_) socket->listener.broke({"it broke"});
  }

  // `payload` goes to every socket, as from a member that is not one of these ports.
  void inject(const DatagramPeer& from, Bytes payload) {
    for (Socket* socket : sockets_) socket->listener.received(from, payload);
  }

  bool available = true;
  unsigned to_lose = 0;        // of the next datagrams
  std::vector<Datagram> sent;  // without the announcements

 private:
  struct Socket final : DatagramSocket {
    Socket(FakeVerbs& owner, PortRef port, Listener callbacks)
        : verbs(owner), at(port), qp(++owner.last_qp_), listener(std::move(callbacks)) {
      verbs.sockets_.insert(this);
    }
    ~Socket() override { verbs.sockets_.erase(this); }

    Result<> attach(const DatagramPeer& to) override {
      group = to;
      return {};
    }
    Result<> send(const DatagramPeer& to, const Mad& message) override {
      verbs.carry({{verbs.fabric_.gid(at), verbs.fabric_.lid(at), qp, to.sl}, to, message});
      return {};
    }

    FakeVerbs& verbs;
    PortRef at;
    uint32_t qp;
    Listener listener;
    DatagramPeer group;
  };

  struct Port final : VerbsPort {
    Port(FakeVerbs& owner, PortRef port, OnEvent callback) : verbs(owner), at(port), on_event(std::move(callback)) {
      verbs.ports_.insert(this);
    }
    ~Port() override { verbs.ports_.erase(this); }

    Result<std::unique_ptr<DatagramSocket>> open_socket(uint16_t /*pkey_index*/,
                                                        DatagramSocket::Listener listener) override {
      return std::make_unique<Socket>(verbs, at, std::move(listener));
    }
    [[nodiscard]] uint8_t active_mtu() const override { return 5; }

    FakeVerbs& verbs;
    PortRef at;
    OnEvent on_event;
  };

  [[nodiscard]] bool takes(const Socket& socket, const DatagramPeer& to) const {
    if (to.qp != multicast_qp) return to.qp == socket.qp && to.lid == fabric_.lid(socket.at);
    return to.gid == socket.group.gid && to.lid == socket.group.lid &&
           fabric_.agent<sim::SubnetAdministrator>()->has_joined(fabric_.gid(socket.at), to.gid);
  }

  void carry(const Datagram& datagram) {
    const GroupMessage message = decode_group_message(datagram.message.bytes).value();
    if (message.is_reply || message.source != message.destination) sent.push_back(datagram);
    if (to_lose > 0) {
      --to_lose;
      return;
    }
    loop_.after(std::chrono::microseconds(5), [this, datagram] {
      for (Socket* socket : sockets_) {
        if (takes(*socket, datagram.to)) socket->listener.received(datagram.from, datagram.message.bytes);
      }
    });
  }

  EventLoop& loop_;
  sim::Fabric& fabric_;
  std::set<Port*> ports_;
  std::set<Socket*> sockets_;
  uint32_t last_qp_ = 1;
};

}  // namespace ibx::acm
