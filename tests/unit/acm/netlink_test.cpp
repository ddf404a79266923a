// Messages are built and read with the kernel's own headers.
#include <gtest/gtest.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <rdma/ib_user_sa.h>
#include <rdma/rdma_netlink.h>

#include "acm/acm_bench.h"
#include "acm/kernel/kernel_network.h"
#include "acm/kernel/route_netlink.h"

namespace ibx::acm {
namespace {

constexpr uint16_t resolve_type = RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE);
constexpr uint32_t sequence = 4711;

NetlinkMessage message_in(Bytes datagram) { return split_netlink_messages(datagram).at(0); }

struct KernelRequests : testing::Test, AcmBench {
  // As ib_cm's users ask.
  NetlinkWriter request(const Gid& destination, uint8_t use = LS_RESOLVE_PATH_USE_GMP, uint8_t port = 1) {
    NetlinkWriter writer(resolve_type, NLM_F_REQUEST, sequence);
    writer.append(object_bytes(rdma_ls_resolve_header{"sim0", port, use}))
        .attribute(RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_SERVICE_ID, object_bytes(uint64_t{0x1060000} + ++connections))
        .attribute(RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_DGID, destination.bytes())
        .attribute(RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_SGID, gid(1).bytes())
        .attribute(RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_PKEY, object_bytes(uint16_t{0xffff}))
        .attribute(RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_QOS_CLASS, object_bytes(uint16_t{0}));
    return writer;
  }

  Bytestring answer(const NetlinkWriter& asked) {
    Bytestring reply;
    service.value().handle_kernel(message_in(asked.bytes()),
                                  [&reply](Bytes bytes) { reply.assign(bytes.begin(), bytes.end()); });
    loop.run_for(std::chrono::seconds(1));
    return reply;
  }

  unsigned connections = 0;
};

struct PathReply {
  nlmsghdr header;
  nlattr attribute;
  ib_path_rec_data data;
};

TEST_F(KernelRequests, APathComesBackWithTheFlagsThatTheKernelDemands) {
  start();
  const Bytestring bytes = answer(request(gid(9)));
  const auto reply = load<PathReply>(bytes).value();
  EXPECT_EQ(reply.header.nlmsg_len, bytes.size());
  EXPECT_EQ(reply.header.nlmsg_type, resolve_type);
  EXPECT_EQ(reply.header.nlmsg_flags, 0);
  EXPECT_EQ(reply.header.nlmsg_seq, sequence);
  EXPECT_EQ(reply.attribute.nla_type, LS_NLA_TYPE_PATH_RECORD);
  EXPECT_EQ(reply.data.flags, IB_PATH_PRIMARY | IB_PATH_GMP | IB_PATH_BIDIRECTIONAL);
  EXPECT_EQ(PathRecord::from(object_bytes(reply.data.path_rec)).get(PathRecord::dlid), lid(9));

  const auto one_way = load<PathReply>(answer(request(gid(9), LS_RESOLVE_PATH_USE_UNIDIRECTIONAL))).value();
  EXPECT_EQ(one_way.data.flags, IB_PATH_PRIMARY | IB_PATH_OUTBOUND);
  EXPECT_EQ(path_queries(), 1);
}

TEST_F(KernelRequests, TheyShowInTheLogAtLevel2) {
  start();
  const std::string line = fmt::format("kernel request for {} on sim0:1", to_string(gid(9)));
  for (const unsigned level : {1, 2}) {
    log.set_level(level);
    answer(request(gid(9)));
    EXPECT_EQ(logged.find(line) != std::string::npos, level == 2);
  }
}

TEST_F(KernelRequests, WhatCannotBeAnsweredIsHandedBack) {
  start();
  const auto is_error = [this](const NetlinkWriter& asked) {
    const Bytestring reply = answer(asked);
    return reply.size() == sizeof(nlmsghdr) && message_in(reply).flags == RDMA_NL_LS_F_ERR;
  };
  EXPECT_TRUE(is_error(request({1, Guid{2}})));
  EXPECT_TRUE(is_error(request(gid(9), LS_RESOLVE_PATH_USE_GMP, 2)));
  EXPECT_TRUE(is_error(request(gid(9)).attribute(RDMA_NLA_F_MANDATORY | 77, {})));
  EXPECT_FALSE(is_error(request(gid(9)).attribute(77, {})));
  EXPECT_TRUE(is_error({resolve_type, NLM_F_REQUEST, sequence}));
}

TEST_F(KernelRequests, TheAcknowledgementOfAReplyGetsNoReply) {
  start();
  EXPECT_TRUE(answer(NetlinkWriter(NLMSG_ERROR, 0).append(object_bytes(nlmsgerr{}))).empty());
}

TEST_F(KernelRequests, AnAddressBeyondARouterComesFromTheHostsFile) {
  config.hosts = {{ip("10.7.0.5"), gid(9)}};
  start();
  NetlinkWriter asked(RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_IP_RESOLVE), NLM_F_REQUEST, sequence);
  asked.append(object_bytes(rdma_ls_ip_resolve_header{3}))
      .attribute(RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_IPV4, ip("10.7.0.5").value());
  const Bytestring reply = answer(asked);
  const NetlinkAttribute found = split_netlink_attributes(message_in(reply).body, 0).value().at(0);
  EXPECT_EQ(found.type, LS_NLA_TYPE_DGID);
  EXPECT_EQ(Gid::from_bytes(found.value.data()), gid(9));
}

// As `ip link` shows them for a child interface in partition 0x8001.
constexpr std::array<uint8_t, 20> link_address{0x80, 0, 2, 8, 0xfe, 0x80, 0, 0, 0, 0,
                                               0,    0, 0, 2, 0xc9, 3,    0, 0, 0, 0x11};
constexpr std::array<uint8_t, 20> broadcast{0, 0xff, 0xff, 0xff, 0xff, 0x12, 0x40, 0x1b, 0x80, 1};

TEST(RouteNetlink, AnIpoibLinkNamesItsPortAndPartition) {
  const auto link_of_type = [](uint16_t type) {
    NetlinkWriter link(RTM_NEWLINK, 0);
    link.append(object_bytes(ifinfomsg{.ifi_type = type, .ifi_index = 4}));
    link.attribute(IFLA_ADDRESS, link_address).attribute(IFLA_BROADCAST, broadcast);
    return decode_ipoib_link(message_in(link.bytes()).body);
  };
  EXPECT_EQ(link_of_type(ARPHRD_INFINIBAND), (IpoibInterface{InterfaceIndex{4}, Guid{0x0002c90300000011}, 0x8001}));
  EXPECT_EQ(link_of_type(ARPHRD_ETHER), std::nullopt);
}

TEST(RouteNetlink, ANeighbourHasAGidOnlyInAValidState) {
  const auto in_state = [](uint16_t state) {
    NetlinkWriter entry(RTM_NEWNEIGH, 0);
    entry.append(object_bytes(ndmsg{.ndm_family = AF_INET, .ndm_ifindex = 4, .ndm_state = state}));
    entry.attribute(NDA_DST, ip("10.0.0.5").value()).attribute(NDA_LLADDR, link_address);
    return decode_neighbour(message_in(entry.bytes()).body).value();
  };
  EXPECT_EQ(in_state(NUD_REACHABLE).gid, parse_gid("fe80::2:c903:0:11"));
  EXPECT_EQ(in_state(NUD_INCOMPLETE).gid, std::nullopt);
  EXPECT_EQ(in_state(NUD_FAILED).gid, std::nullopt);
  EXPECT_TRUE(in_state(NUD_FAILED).failed);
}

TEST(RouteNetlink, TheRunningKernelGivesTheRouteToLoopback) {
  const auto loop = make_asio_loop();
  const auto network = KernelNetwork::open(*loop).value();
  const IpRoute route = network->route_to(ip("127.0.0.1"), {}).value();
  EXPECT_EQ(route.source, ip("127.0.0.1"));
  EXPECT_FALSE(route.has_gateway);
}

}  // namespace
}  // namespace ibx::acm
