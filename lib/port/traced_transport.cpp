#include "port/traced_transport.h"

#include "wire/route.h"

namespace ibx {
namespace {

std::string describe_header(const LocalPort& local, const Endpoint& far_end, const Mad& mad) {
  std::string where = fmt::format("LID {}", raw(far_end.lid));
  if (mad.get(Mad::mad_class) == MadClass::directed_smp) {
    where += ", route 0";
    const size_t hops = std::min<size_t>(mad.get(Mad::hop_count), Route::max_hops);
    for (const uint8_t port : mad.get_bytes(Mad::initial_path).first(hops)) where += fmt::format(",{}", port);
  }
  where += " through " + to_string(local.name);
  return fmt::format("{}: class {:#04x} method {:#04x} attribute {:#06x} modifier {:#x} transaction {:#x}", where,
                     raw(mad.get(Mad::mad_class)), raw(mad.get(Mad::method)), mad.get(Mad::attribute),
                     mad.get(Mad::modifier), static_cast<uint32_t>(mad.get(Mad::transaction)));
}

class TracedTransport final : public Transport, Transport::Receiver {
 public:
  TracedTransport(std::unique_ptr<Transport> inner, Trace what, std::function<void(std::string_view)> say)
      : inner_(std::move(inner)), what_(what), say_(std::move(say)) {}

  [[nodiscard]] const LocalPort& port() const override { return inner_->port(); }
  Result<> refresh() override { return inner_->refresh(); }
  SharedWindow* shared_window(MadClass mad_class) override { return inner_->shared_window(mad_class); }
  Result<> serve(MadClass mad_class, Method method) override { return inner_->serve(mad_class, method); }
  Result<> serve_under_oui(MadClass mad_class, Method method, uint32_t oui) override {
    return inner_->serve_under_oui(mad_class, method, oui);
  }

  void set_receiver(Transport::Receiver* receiver) override {
    receiver_ = receiver;
    inner_->set_receiver(receiver != nullptr ? this : nullptr);
  }

  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override {
    Result<> sent = inner_->send(to, mad, listen);
    if (!sent) say_(fmt::format("to {}: {}", describe_header(port(), to, mad), sent.error().message));
    if (sent && what_ == Trace::all) say_("to " + describe_header(port(), to, mad));
    return sent;
  }

 private:
  void on_message(const Endpoint& from, Bytes message) override {
    const Mad mad = Mad::from(message);
    if (what_ == Trace::all || mad.status() != 0) {
      say_(fmt::format("from {}: {}", describe_header(port(), from, mad),
                       describe_status(mad.get(Mad::mad_class), mad.status())));
    }
    receiver_->on_message(from, message);
  }

  void on_port_lost(const Error& why) override { receiver_->on_port_lost(why); }

  std::unique_ptr<Transport> inner_;
  Trace what_;
  std::function<void(std::string_view)> say_;
  Transport::Receiver* receiver_ = nullptr;
};

}  // namespace

std::unique_ptr<Transport> traced(std::unique_ptr<Transport> port, Trace what,
                                  std::function<void(std::string_view)> say) {
  return std::make_unique<TracedTransport>(std::move(port), what, std::move(say));
}

}  // namespace ibx
