#include "port/umad_transport.h"

#include <cerrno>
#include <cstring>

#include "port/shared_window.h"
#include "port/umad_file.h"

namespace ibx {
namespace {

// The SA's GID on ports that may send only with a global route header.
constexpr Guid well_known_sa_guid{0x0200000000000002};
// After so many reads, timers and other descriptors get their turn.
constexpr int reads_per_turn = 64;
// Each of a port's 128 or so P_Keys costs a command to the firmware. While nothing else about the port changes, at most
// 1/20 of the time is spent on reading them.
constexpr int pkey_reading_share = 20;

class UmadTransport final : public Transport {
 public:
  UmadTransport(EventLoop& loop, LocalPorts host, LocalPort port)
      : loop_(loop), host_(std::move(host)), port_(std::move(port)), loss_notice_(loop) {}

  Result<> open() {
    read_pkeys();
    IBX_TRY(open_side(general_, port_.name));
    if (port_.smi == port_.name && general_.file->lacks_qp0()) port_.smi.reset();
    return {};
  }

  [[nodiscard]] const LocalPort& port() const override { return port_; }

  Result<> refresh() override {
    const LocalPort before = std::exchange(port_, IBX_TRY(host_.reread(port_)));
    if (port_ != before || loop_.now() >= pkeys_fresh_until_) read_pkeys();
    return {};
  }

  void set_receiver(Receiver* receiver) override { receiver_ = receiver; }
  SharedWindow* shared_window(MadClass mad_class) override {
    if (is_smp(mad_class)) return &smp_window_;
    return mad_class == MadClass::sa ? &sa_window_ : nullptr;
  }
  Result<> serve(MadClass mad_class, Method method) override { return general_.file->serve(mad_class, method); }
  Result<> serve_under_oui(MadClass mad_class, Method method, uint32_t oui) override {
    return general_.file->serve(mad_class, method, oui);
  }

  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override {
    const bool smp = is_smp(mad.get(Mad::mad_class));
    if (smp && !port_.smi) return explain(EPROTONOSUPPORT, to, mad);
    const bool separate = smp && port_.smi != port_.name;
    // The SMI device is opened only for the first SMP, since counters and the SA work without it.
    if (separate && !separate_smi_.file) IBX_TRY(open_side(separate_smi_, *port_.smi));
    UmadFile& file = *(separate ? separate_smi_ : general_).file;
    const Result<void, int> sent = smp ? file.send(to, 0, mad, listen) : send_gmp(to, mad, listen);
    if (sent) return {};
    const int error = sent.error();
    if ((error != EINVAL && error != EIO && error != EPIPE) || !file.removed()) return explain(error, to, mad);
    // Older kernels wake no reader when a device goes, so this may be the only sign.
    loss_notice_.start_after({}, [this, &file] { lose(file.removal()); });
    return Failed(file.removal());
  }

 private:
  struct Side {
    std::unique_ptr<UmadFile> file;
    std::unique_ptr<Task> watch;
  };

  void read_pkeys() {
    const TimePoint began = loop_.now();
    port_.pkeys = host_.read_pkeys(port_.name);
    pkeys_fresh_until_ = began + (loop_.now() - began) * pkey_reading_share;
  }

  Result<> open_side(Side& side, const PortName& name) {
    const std::string path = IBX_TRY(host_.umad_path(name));
    side.file = IBX_TRY(UmadFile::open(path, to_string(name)));
    side.watch = loop_.watch_readable(side.file->fd(), [this, &side] { drain(side); });
    return {};
  }

  [[nodiscard]] Failed explain(int error, const Endpoint& to, const Mad& mad) const {
    const std::string name = to_string(port_.name);
    if (error == EPROTONOSUPPORT) {
      return fail("{} cannot send SMPs: it has no QP0 (a virtual function, or an adapter without its SMI device)",
                  name);
    }
    if (error == ENOKEY) return fail("{} is not a member of partition {:#06x}", name, to.pkey);
    if (error == EINVAL && port_.smi && mad.get(Mad::mad_class) == MadClass::directed_smp) {
      return fail("{} refuses the route: one from this port must begin with 0,{}", name, port_.smi->number);
    }
    if (error == EINVAL && mad.get(Mad::mad_class) == MadClass::performance && !to.gid) {
      return fail("{} will not send to a bare LID, as a virtual function may not; use the physical function", name);
    }
    return fail("cannot send on {}: {}", name, std::strerror(error));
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
      if (!received) return lose(received.error());
      if (!*received) return;
      UmadFile::Message& message = **received;
      if (message.pkey_index < port_.pkeys.size()) message.from.pkey = port_.pkeys[message.pkey_index];
      if (receiver_ != nullptr && !message.bytes.empty()) receiver_->on_message(message.from, message.bytes);
    }
  }

  void lose(const Error& why) {
    general_.watch.reset();
    separate_smi_.watch.reset();
    if (!std::exchange(lost_, true) && receiver_ != nullptr) receiver_->on_port_lost(why);
  }

  EventLoop& loop_;
  LocalPorts host_;
  LocalPort port_;
  SharedWindow smp_window_{host_.port_folder(port_.name), SharedWindow::Kind::smps};
  SharedWindow sa_window_{host_.port_folder(port_.name), SharedWindow::Kind::sa_requests};
  Side general_, separate_smi_;
  Receiver* receiver_ = nullptr;
  TimePoint pkeys_fresh_until_;
  Timer loss_notice_;
  bool needs_global_header_ = false;
  bool lost_ = false;
};

}  // namespace

Result<std::unique_ptr<Transport>> open_umad_port(EventLoop& loop, const LocalPorts& host, const LocalPort& port) {
  auto transport = std::make_unique<UmadTransport>(loop, host, port);
  IBX_TRY(transport->open());
  return transport;
}

}  // namespace ibx
