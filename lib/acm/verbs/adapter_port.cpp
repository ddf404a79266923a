#include <cerrno>
#include <cstdlib>

#include "acm/verbs/ibverbs.h"

namespace ibx::acm {
namespace {

using DeviceContext = VerbsHandle<ibv_context, ibv_close_device>;
using ProtectionDomain = VerbsHandle<ibv_pd, ibv_dealloc_pd>;

Result<DeviceContext> open_verbs_device(const std::string& name) {
  // Otherwise libibverbs keeps the memory of an adapter that has been removed.
  setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
  int count = 0;
  const VerbsHandle<ibv_device*, ibv_free_device_list> devices(ibv_get_device_list(&count));
  for (ibv_device* device : std::span(devices.get(), devices ? count : 0)) {
    if (name != ibv_get_device_name(device)) continue;
    DeviceContext context(ibv_open_device(device));
    if (!context) return fail_errno(fmt::format("cannot open /dev/infiniband/{}", device->dev_name));
    return context;
  }
  return fail("there is no verbs device; it takes the module ib_uverbs and an mlx5, mlx4 or qib adapter");
}

std::optional<PortEvent> meaning_for_port(const ibv_async_event& event, PortNumber port) {
  switch (event.event_type) {
    case IBV_EVENT_DEVICE_FATAL:
      return PortEvent::lost;
    case IBV_EVENT_CLIENT_REREGISTER:
      return event.element.port_num == port ? std::optional(PortEvent::reregister) : std::nullopt;
    case IBV_EVENT_PORT_ACTIVE:
    case IBV_EVENT_PORT_ERR:
    case IBV_EVENT_LID_CHANGE:
    case IBV_EVENT_GID_CHANGE:
    case IBV_EVENT_PKEY_CHANGE:
    case IBV_EVENT_SM_CHANGE:
      return event.element.port_num == port ? std::optional(PortEvent::changed) : std::nullopt;
    default:
      return std::nullopt;
  }
}

class AdapterPort final : public VerbsPort {
 public:
  AdapterPort(EventLoop& loop, DeviceContext context, ProtectionDomain domain, PortNumber number, OnEvent on_event)
      : loop_(loop),
        context_(std::move(context)),
        domain_(std::move(domain)),
        number_(number),
        on_event_(std::move(on_event)),
        watch_(loop.watch_readable(context_->async_fd, [this] { take_events(); })) {}

  Result<std::unique_ptr<DatagramSocket>> open_socket(uint16_t pkey_index, DatagramSocket::Listener listener) override {
    return open_queue_pair(loop_, *domain_, number_, pkey_index, std::move(listener));
  }

  [[nodiscard]] uint8_t active_mtu() const override {
    ibv_port_attr facts{};
    return ibv_query_port(context_.get(), number_, &facts) == 0 ? facts.active_mtu : 0;
  }

 private:
  void take_events() {
    ibv_async_event event{};
    while (ibv_get_async_event(context_.get(), &event) == 0) {
      ibv_ack_async_event(&event);
      if (const auto meaning = meaning_for_port(event, number_)) on_event_(*meaning);
    }
    if (errno == EAGAIN || errno == EINTR) return;
    on_event_(PortEvent::lost);
    watch_.reset();
  }

  EventLoop& loop_;
  DeviceContext context_;
  ProtectionDomain domain_;
  PortNumber number_;
  OnEvent on_event_;
  std::unique_ptr<Task> watch_;
};

}  // namespace

Result<std::unique_ptr<VerbsPort>> open_verbs_port(EventLoop& loop, const PortName& name, VerbsPort::OnEvent on_event) {
  DeviceContext context = IBX_TRY(open_verbs_device(name.device));
  IBX_TRY(never_wait_on(context->async_fd));
  ProtectionDomain domain(ibv_alloc_pd(context.get()));
  if (!domain) return fail_errno("cannot make a protection domain");
  return std::make_unique<AdapterPort>(loop, std::move(context), std::move(domain), name.number, std::move(on_event));
}

}  // namespace ibx::acm
