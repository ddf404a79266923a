#pragma once

#include "acm/kernel/netlink.h"
#include "acm/paths/path_query.h"

// The kernel's requests to a local path service (rdma/rdma_netlink.h), and the replies. No I/O.
namespace ibx::acm {

inline constexpr int rdma_netlink_protocol = 20;
inline constexpr uint32_t local_service_group_mask = 4;

enum class KernelOperation : uint16_t { resolve_path = 0x1000, set_timeout = 0x1001, resolve_ip = 0x1002 };

// Whether it is a request to the local service, and so wants a reply.
bool is_kernel_request(const NetlinkMessage& message);

struct KernelPathRequest {
  PortName port;
  bool outbound_only = false;
  PathQuery query;  // not yet normalised for the cache
};

// None if the message is malformed, or has a mandatory attribute that we do not know.
std::optional<KernelPathRequest> decode_kernel_path_request(const NetlinkMessage& message);
std::optional<Address> decode_kernel_ip_request(const NetlinkMessage& message);

NetlinkWriter kernel_path_reply(uint32_t sequence, const PathRecord& path, bool outbound_only);
NetlinkWriter kernel_ip_reply(uint32_t sequence, const Gid& gid);
// After this reply the kernel asks the SA itself.
NetlinkWriter kernel_error_reply(uint16_t type, uint32_t sequence);

}  // namespace ibx::acm
