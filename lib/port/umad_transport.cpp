#include "port/umad_transport.h"

#include <cerrno>
#include <cstring>

#include "port/umad_file.h"

namespace ibx {
namespace {

// The SA's GID on ports that may send only with a global route header.
constexpr Guid well_known_sa_guid{0x0200000000000002};
// Then timers and other descriptors get their turn.
constexpr int reads_per_turn = 64;

class UmadTransport final : public Transport {
 public:
  UmadTransport(EventLoop& loop, LocalPorts host, LocalPort port)
      : loop_(loop), host_(std::move(host)), port_(std::move(port)) {}

  Result<> open() {
    IBX_TRY(refresh());
    IBX_TRY(open_side(general_, port_.name));
    if (port_.smi && port_.smi != port_.name) IBX_TRY(open_side(separate_smi_, *port_.smi));
    return {};
  }

  [[nodiscard]] const LocalPort& port() const override { return port_; }

  Result<> refresh() override {
    port_ = IBX_TRY(host_.reread(port_));
    return {};
  }

  void set_receiver(Receiver* receiver) override { receiver_ = receiver; }
  Result<> accept_reports() override { return general_.file->accept_reports(); }

  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override {
    const Result<void, int> sent =
        is_smp(mad.get(Mad::mad_class)) ? send_smp(to, mad, listen) : send_gmp(to, mad, listen);
    if (sent) return {};
    const std::string name = to_string(port_.name);
    switch (sent.error()) {
      case EPROTONOSUPPORT:
        return fail("{} cannot send SMPs: it has no QP0 (a virtual function, or an adapter without its SMI device)",
                    name);
      case ENOKEY:
        return fail("{} is not a member of partition {:#06x}", name, to.pkey);
      case EINVAL:
        if (mad.get(Mad::mad_class) != MadClass::directed_smp) break;
        return fail("{} refuses the route: one from this port must begin with 0,{}", name, port_.smi->number);
      default:
        break;
    }
    return fail("cannot send on {}: {}", name, std::strerror(sent.error()));
  }

 private:
  struct Side {
    std::unique_ptr<UmadFile> file;
    std::unique_ptr<EventLoop::Watch> watch;
  };

  Result<> open_side(Side& side, const PortName& name) {
    const std::string path = IBX_TRY(host_.umad_path(name));
    side.file = IBX_TRY(UmadFile::open(path, to_string(name)));
    side.watch = loop_.watch_readable(side.file->fd(), [this, &side] { drain(side); });
    return {};
  }

  Result<void, int> send_smp(const Endpoint& to, const Mad& mad, Duration listen) {
    if (!port_.smi) return tl::unexpected(EPROTONOSUPPORT);
    return (separate_smi_.file ? separate_smi_ : general_).file->send(to, 0, mad, listen);
  }

  Result<void, int> send_gmp(Endpoint to, const Mad& mad, Duration listen) {
    const auto pkey_index = port_.pkey_index(to.pkey);
    if (!pkey_index) return tl::unexpected(ENOKEY);
    const bool may_need_header = !to.gid && mad.get(Mad::mad_class) == MadClass::sa;
    if (!may_need_header || !needs_global_header_) {
      const auto sent = general_.file->send(to, *pkey_index, mad, listen);
      if (sent || sent.error() != EINVAL || !may_need_header) return sent;
    }
    // Nothing in sysfs says that a port needs the header; being refused without one is the sign.
    to.gid = Gid{port_.gid.prefix, well_known_sa_guid};
    const auto sent = general_.file->send(to, *pkey_index, mad, listen);
    needs_global_header_ = sent.has_value();
    return sent;
  }

  void drain(Side& side) {
    for (int reads = 0; reads < reads_per_turn; ++reads) {
      auto received = side.file->receive();
      if (!received) {
        side.watch.reset();
        if (receiver_ != nullptr) receiver_->on_port_lost(received.error());
        return;
      }
      if (!*received) return;
      UmadFile::Message& message = **received;
      if (message.pkey_index < port_.pkeys.size()) message.from.pkey = port_.pkeys[message.pkey_index];
      if (receiver_ != nullptr && !message.bytes.empty()) receiver_->on_message(message.from, message.bytes);
    }
  }

  EventLoop& loop_;
  LocalPorts host_;
  LocalPort port_;
  Side general_, separate_smi_;
  Receiver* receiver_ = nullptr;
  bool needs_global_header_ = false;
};

}  // namespace

Result<std::unique_ptr<Transport>> open_umad_port(EventLoop& loop, const LocalPorts& host, const LocalPort& port) {
  auto transport = std::make_unique<UmadTransport>(loop, host, port);
  IBX_TRY(transport->open());
  return transport;
}

}  // namespace ibx
