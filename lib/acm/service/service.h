#pragma once

#include "acm/addresses/address_resolver.h"
#include "acm/kernel/netlink.h"
#include "acm/service/port_set.h"
#include "acm/service/resolve_request.h"
#include "acm/service/server.h"

namespace ibx::acm {

// The path service without its sockets: requests in, replies out. Each request gets one reply, at once if the answer is
// cached. Destroying the service drops the replies that are still owed.
class Service {
 public:
  Service(EventLoop& loop, Config config, PortSource ports, HostNetwork& network, const Log& log);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  // `message` is whole, as Server gives it.
  void handle(Bytes message, const Respond& respond);
  // Messages that are not requests get no reply.
  void handle_kernel(const NetlinkMessage& message, const Respond& respond);

  // Keeps the caches, and the requests that are waiting.
  void reconfigure(Config config);
  // Ends the subscriptions and joins. The loop must run a little longer for that to be sent.
  void leave() { ports_.leave(); }
  [[nodiscard]] bool has_left() const;

  [[nodiscard]] const Options& options() const { return config_.options; }
  [[nodiscard]] size_t port_count() const { return ports_.ports().size(); }
  // Runs after a port has come, gone or changed.
  void on_ports_changed(EventLoop::Action action) { on_ports_changed_ = std::move(action); }

 private:
  // One resolve request, from a client or the kernel, on its way to a reply.
  struct Job {
    enum class Asker : uint8_t { client, kernel, kernel_outbound };

    Respond respond;  // empty once a NODELAY request has had its reply
    Asker asker = Asker::client;
    Header header{};
    uint32_t sequence = 0;
    bool no_delay = false;
    EndpointPtr endpoint{};
    std::optional<Address> chosen_source{};
    std::optional<Address> destination{};  // a name or IP address
  };

  void resolve(Bytes message, const Respond& respond);
  Status choose_endpoint(const ResolveRequest& request, Job& job);
  void resolve_address(Job& job, const Address& destination, const ResolveRequest& request);
  void resolve_gid(const Job& job, const GidResult& gid, const PathRecord& example);
  static PathQuery query_to(const Job& job, const Gid& destination, PathRecord example);
  static std::optional<PathRecord> cached_path(const Job& job, const PathQuery& query);
  void resolve_path(const Job& job, const PathQuery& query);
  void ask_for_path(const Job& job, const PathQuery& query);
  void query_sa(const Job& job, const Entry& entry);
  void finish(const Job& job, const PathResult& result);
  void refuse(const Job& job, Status status) { finish(job, tl::make_unexpected(status)); }

  void report_counters(Bytes message, const Respond& respond) const;
  void report_endpoint(Bytes message, const Respond& respond) const;

  void count(const EndpointPtr& endpoint, Statistic counter);
  EventLoop::Action counting(const EndpointPtr& endpoint, Statistic counter);
  void rebuild_endpoints();

  Config config_;
  HostNetwork& network_;
  const Log& log_;
  Counters totals_;
  Endpoints endpoints_;
  AddressResolver addresses_;
  PortSet ports_;
  Warnings endpoint_warnings_;
  EventLoop::Action on_ports_changed_;
};

}  // namespace ibx::acm
