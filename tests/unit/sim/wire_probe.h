#pragma once

#include "mad/smp.h"
#include "sim/fabric.h"
#include "sim/fat_tree.h"
#include "support/virtual_loop.h"

namespace ibx::sim {

// A fabric and a bare transport on its origin, so that no engine's resends hide what the fabric does.
struct WireProbe final : Transport::Receiver {
  static constexpr Duration patience = std::chrono::seconds(1);

  explicit WireProbe(Graph graph = fat_tree(4), const SubnetOptions& options = {})
      : fabric(loop, std::move(graph), options), transport(fabric.attach(fabric.graph().origin())) {
    transport->set_receiver(this);
  }

  void on_message(const Endpoint& /*from*/, Bytes message) override {
    heard.push_back(Mad::from(message));
    last_heard = loop.elapsed();
  }
  void on_port_lost(const Error& why) override { lost = why.message; }

  // The replies to so many copies of a request, sent at once.
  const std::vector<Mad>& burst(Request request, unsigned copies) {
    heard.clear();
    for (unsigned copy = 0; copy < copies; ++copy) {
      EXPECT_TRUE(transport->send(request.to, request.mad.set(Mad::transaction, copy), patience));
    }
    loop.run_for(patience);
    return heard;
  }
  std::optional<Mad> ask(const Request& request) {
    return burst(request, 1).empty() ? std::nullopt : std::optional(heard.front());
  }
  template <typename Attribute>
  Attribute read(const SmpAddress& from, uint32_t modifier = 0) {
    return Attribute::from(ask(smp_get(from, Attribute::id, modifier)).value().get_bytes(Mad::smp_data));
  }
  // "" where nobody answers.
  std::string who_is_at(const SmpAddress& address) {
    const auto reply = ask(smp_get(address, NodeDescription::id));
    return reply ? std::string(text_in(reply->get_bytes(Mad::smp_data))) : "";
  }

  [[nodiscard]] NodeIndex node(std::string_view name) const { return fabric.find(name).value(); }
  [[nodiscard]] SmpAddress lid_of(std::string_view name) const {
    return SmpAddress::by_lid(fabric.lid(fabric.first_end_port(node(name))));
  }

  VirtualLoop loop;
  Fabric fabric;
  std::unique_ptr<Transport> transport;
  std::vector<Mad> heard;
  Duration last_heard{};
  std::string lost;
};

inline SmpAddress along(std::string_view route) { return SmpAddress::directed(parse_route(route).value()); }

}  // namespace ibx::sim
