#pragma once

#include <map>

#include "acm/fake_verbs.h"
#include "acm/service/service.h"
#include "sim/fabric.h"
#include "sim/fat_tree.h"
#include "sim/subnet_administrator.h"
#include "support/virtual_loop.h"

namespace ibx::acm {

// An IP stack that is a few tables.
struct TableNetwork final : HostNetwork {
  std::vector<IpoibInterface> links;
  std::map<Address, IpRoute> routes;
  std::map<Neighbour, Gid> neighbours;
  std::vector<Neighbour> probed;

  [[nodiscard]] const std::vector<IpoibInterface>& interfaces() const override { return links; }
  std::optional<IpRoute> route_to(const Address& destination, InterfaceIndex /*through*/) override {
    return routes.contains(destination) ? std::optional(routes.at(destination)) : std::nullopt;
  }
  [[nodiscard]] std::optional<Gid> gid_of(const Neighbour& neighbour) const override {
    return neighbours.contains(neighbour) ? std::optional(neighbours.at(neighbour)) : std::nullopt;
  }
  bool probe(const Neighbour& neighbour) override {
    probed.push_back(neighbour);
    return true;
  }
  using HostNetwork::listener;
};

// A simulated port, showing what the simulation has no knob for.
class PatchedPort final : public Transport {
 public:
  using Patch = std::function<void(LocalPort&)>;

  PatchedPort(std::unique_ptr<Transport> inner, const Patch& patch) : inner_(std::move(inner)), patch_(patch) {
    apply();
  }
  [[nodiscard]] const LocalPort& port() const override { return port_; }
  Result<> refresh() override {
    return inner_->refresh().map([this] { apply(); });
  }
  void set_receiver(Receiver* receiver) override { inner_->set_receiver(receiver); }
  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override { return inner_->send(to, mad, listen); }
  Result<> serve(MadClass mad_class, Method method) override { return inner_->serve(mad_class, method); }

 private:
  void apply() {
    port_ = inner_->port();
    if (patch_) patch_(port_);
  }

  std::unique_ptr<Transport> inner_;
  const Patch& patch_;
  LocalPort port_;
};

// The path service on node00001 of a simulated fat tree, on virtual time. The SM is on node00000.
struct AcmBench {
  using Bytestring = std::vector<uint8_t>;
  // Every reply that one request has had.
  using Replies = std::shared_ptr<std::vector<Bytestring>>;

  explicit AcmBench(unsigned radix = 4, const sim::SubnetOptions& subnet = {})
      : fabric(loop, sim::fat_tree(radix), subnet) {
    config.host_name = "me";
    devices["sim0"] = host(1);
  }

  // Returns once the service has subscribed.
  void start() {
    const auto list = [this] {
      std::vector<std::string> names;
      for (const auto& [name, port] : devices) names.push_back(name);
      return names;
    };
    const auto open = [this](const std::string& name) { return open_port(devices.at(name), name); };
    service.emplace(loop, config, PortSource{list, open}, network, log);
    loop.run_for(std::chrono::milliseconds(10));
  }

  Result<OpenPort> open_port(PortRef at, const std::string& name) {
    OpenPort port{std::make_unique<PatchedPort>(fabric.attach(at, name), patch), nullptr};
    port.engine = std::make_unique<Engine>(loop, *port.transport, EngineOptions{.max_gmps = 0});
    if (has_verbs) port.open_verbs = [this, at](VerbsPort::OnEvent tell) { return verbs.open(at, std::move(tell)); };
    return port;
  }

  [[nodiscard]] PortRef host(NodeIndex number) const { return fabric.first_end_port(number); }
  [[nodiscard]] Lid lid(NodeIndex number) const { return fabric.lid(host(number)); }
  [[nodiscard]] Gid gid(NodeIndex number) const { return fabric.gid(host(number)); }
  [[nodiscard]] sim::SubnetAdministrator& sa() const { return *fabric.agent<sim::SubnetAdministrator>(); }
  [[nodiscard]] uint64_t path_queries() const { return sa().tally().requests[PathRecord::id]; }

  Replies send(Bytes request) {
    auto replies = std::make_shared<std::vector<Bytestring>>();
    service.value().handle(request, [replies](Bytes reply) { replies->emplace_back(reply.begin(), reply.end()); });
    return replies;
  }
  Bytestring await(const Replies& replies) {
    loop.run_until([&replies] { return !replies->empty(); });
    return replies->front();
  }
  Bytestring ask(const Message& request) { return await(send(request.bytes())); }

  VirtualLoop loop;
  sim::Fabric fabric;
  FakeVerbs verbs{loop, fabric};
  bool has_verbs = false;
  std::map<std::string, PortRef> devices;
  PatchedPort::Patch patch;
  TableNetwork network;
  Config config;
  std::string logged;
  Log log{[this](std::string_view line) { (logged += line) += '\n'; }};
  std::optional<Service> service;
};

inline Address named(std::string_view name) { return Address::from_name(name).value(); }
inline Address ip(std::string_view text) { return Address::from_ip(text).value(); }

inline Message by_path(const PathRecord& example, uint32_t flags = 0) {
  return Message(Header{Opcode::resolve}).add({flags, EntryType::path, example.bytes});
}
inline Message by_lid(Lid lid, uint32_t flags = 0) { return by_path(PathRecord().set(PathRecord::dlid, lid), flags); }
inline Message by_gid(const Gid& gid) { return by_path(PathRecord().set(PathRecord::dgid, gid)); }
inline Message by_address(const Address& to, const std::optional<Address>& from = {}, uint32_t flags = 0) {
  Message request(Header{Opcode::resolve});
  if (from) request.add(from->entry(entry_flag::source));
  return request.add(to.entry(entry_flag::destination | flags));
}

inline Status status_of(Bytes reply) { return decode_header(reply).status; }
// All zeros unless the reply has one.
inline PathRecord path_in(Bytes reply) {
  return entry_count(reply) > 0 ? PathRecord::from(decode_entry(reply, 0).data) : PathRecord();
}
inline Lid dlid_in(Bytes reply) { return path_in(reply).get(PathRecord::dlid); }

}  // namespace ibx::acm
