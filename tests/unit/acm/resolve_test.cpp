// What the service answers, on a fabric that is well.
#include <gmock/gmock.h>

#include "acm/acm_bench.h"
#include "acm/client/client.h"

namespace ibx::acm {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr InterfaceIndex ib0{7};

struct Resolving : testing::Test, AcmBench {
  void start_with_ipoib() {
    network.links = {{ib0, gid(1).guid, 0xffff, {ip("10.0.0.1"), ip("fd00::1")}}};
    for (const char* peer : {"10.0.0.5", "10.0.0.6"}) network.routes[ip(peer)] = {ib0, ip("10.0.0.1")};
    network.routes[ip("fd00::5")] = {ib0, ip("fd00::1")};
    start();
  }

  std::vector<uint64_t> counters(uint8_t index = 0) {
    return decode_counters(ask(Message(Header{.opcode = Opcode::counters, .data = {0, index}})))
        .value_or(std::vector<uint64_t>());
  }

  std::optional<EndpointInfo> endpoint(uint8_t index, PortNumber port) {
    return decode_endpoint(ask(Message(Header{.opcode = Opcode::endpoint, .data = {index, port}})));
  }
};

TEST_F(Resolving, ALidAndAGidGiveTheSamePath) {
  start();
  const PathRecord path = path_in(ask(by_lid(lid(9))));
  EXPECT_EQ(path.get(PathRecord::dgid), gid(9));
  EXPECT_EQ(path.get(PathRecord::sgid), gid(1));
  EXPECT_EQ(path.get(PathRecord::slid), lid(1));
  EXPECT_EQ(path_in(ask(by_gid(gid(9)))), path);
  EXPECT_EQ(path_in(ask(by_address(Address::from(lid(9))))), path);
  EXPECT_EQ(path_in(ask(by_address(Address::from(EntryType::gid, gid(9).bytes()).value()))), path);
}

TEST_F(Resolving, EqualMissesShareAQueryAndTheCacheAnswersLater) {
  start();
  const Replies first = send(by_lid(lid(9)).bytes());
  const Replies second = send(by_lid(lid(9)).bytes());
  EXPECT_EQ(await(first), await(second));
  EXPECT_THAT(*send(by_lid(lid(9)).bytes()), ElementsAre(first->front()));
  EXPECT_EQ(path_queries(), 1);
  EXPECT_THAT(counters(), ElementsAre(0, 3, 0, 0, 0, 1, 1));
  EXPECT_EQ(counters(1), counters());
  EXPECT_THAT(counters(2), ElementsAre());
}

TEST_F(Resolving, TheTransactionIdComesBack) {
  start();
  const Header header{.opcode = Opcode::resolve, .transaction = {1, 2, 3, 4, 5, 6, 7, 8}};
  const auto reply = ask(Message(header).add(Address::from(lid(9)).entry(entry_flag::destination)));
  EXPECT_EQ(decode_header(reply).transaction, header.transaction);
}

TEST_F(Resolving, NoDelayFailsAtOnceAndFillsTheCache) {
  start();
  const Replies replies = send(by_lid(lid(9), entry_flag::no_delay).bytes());
  ASSERT_EQ(replies->size(), 1);
  EXPECT_EQ(status_of(replies->front()), Status::no_data);
  loop.run_for(1s);
  EXPECT_EQ(replies->size(), 1);
  EXPECT_EQ(dlid_in(ask(by_lid(lid(9), entry_flag::no_delay))), lid(9));
}

TEST_F(Resolving, QuerySaNeitherReadsNorFillsTheCache) {
  start();
  EXPECT_EQ(dlid_in(ask(by_lid(lid(9), entry_flag::query_sa))), lid(9));
  ask(by_lid(lid(9)));
  ask(by_lid(lid(9), entry_flag::query_sa));
  EXPECT_EQ(path_queries(), 3);
  const auto failure = ask(by_lid(Lid{999}, entry_flag::query_sa));
  EXPECT_EQ(status_of(failure), Status::no_data);
  EXPECT_EQ(failure.size(), header_size + entry_size);
}

TEST_F(Resolving, ThePathToOurselvesNeedsNoQuery) {
  start();
  const PathRecord own = path_in(ask(by_address(named("ME"))));
  EXPECT_EQ(path_queries(), 0);
  const PathRecord from_sa = path_in(ask(by_lid(lid(1), entry_flag::query_sa)));
  EXPECT_EQ(own.get(PathRecord::dgid), gid(1));
  EXPECT_EQ(own.get(PathRecord::mtu), from_sa.get(PathRecord::mtu));
  EXPECT_EQ(own.get(PathRecord::rate), from_sa.get(PathRecord::rate));
}

TEST_F(Resolving, BadRequestsGetTheStockStatuses) {
  start();
  const auto with = [](std::initializer_list<Entry> entries) {
    Message request(Header{Opcode::resolve});
    for (const Entry& entry : entries) request.add(entry);
    return request;
  };
  const Entry source = named("me").entry(entry_flag::source);
  const Entry destination = named("me").entry(entry_flag::destination);
  EXPECT_EQ(status_of(ask(with({}))), Status::invalid);
  EXPECT_EQ(status_of(ask(with({source}))), Status::bad_destination_type);
  EXPECT_EQ(status_of(ask(with({source, source, destination}))), Status::bad_source);
  EXPECT_EQ(status_of(ask(with({destination, destination}))), Status::bad_destination);
  EXPECT_EQ(status_of(ask(with({{entry_flag::source, EntryType{9}}, destination}))), Status::bad_source_type);
  EXPECT_EQ(status_of(ask(by_path({}))), Status::bad_destination);
  EXPECT_EQ(status_of(ask(by_address(named("me"), named("stranger")))), Status::bad_source);
  EXPECT_EQ(status_of(ask(by_address(named("stranger")))), Status::no_data);
}

TEST_F(Resolving, TheHostsFileGivesNamesAndAddresses) {
  config.hosts = {{named("peer"), gid(9)}, {ip("10.9.9.9"), gid(8)}};
  start();
  const auto reply = decode_resolution(ask(by_address(named("Peer")))).value();
  EXPECT_EQ(reply.path.get(PathRecord::dlid), lid(9));
  EXPECT_EQ(reply.chosen_source, named("me"));
  EXPECT_EQ(dlid_in(ask(by_address(ip("10.9.9.9")))), lid(8));
}

TEST_F(Resolving, NeighboursGiveGidsAndRoutesGiveTheSource) {
  network.neighbours = {{{ib0, ip("10.0.0.5")}, gid(5)}, {{ib0, ip("fd00::5")}, gid(5)}};
  start_with_ipoib();
  for (const auto& [from, to] : {std::pair("10.0.0.1", "10.0.0.5"), {"fd00::1", "fd00::5"}}) {
    const auto reply = decode_resolution(ask(by_address(ip(to)))).value();
    EXPECT_EQ(reply.path.get(PathRecord::dlid), lid(5));
    EXPECT_EQ(reply.chosen_source, ip(from));
    EXPECT_EQ(entry_count(ask(by_address(ip(to), ip(from)))), 1);
  }
  EXPECT_EQ(status_of(ask(by_address(ip("192.0.2.1")))), Status::bad_source);
}

TEST_F(Resolving, AnUnknownNeighbourIsProbedOnce) {
  start_with_ipoib();
  const Replies first = send(by_address(ip("10.0.0.5")).bytes());
  const Replies second = send(by_address(ip("10.0.0.5")).bytes());
  const Replies absent = send(by_address(ip("10.0.0.6")).bytes());
  ASSERT_EQ(network.probed.size(), 2);
  network.listener().neighbour_settled(network.probed[0], gid(5));
  EXPECT_EQ(dlid_in(await(first)), lid(5));
  EXPECT_EQ(dlid_in(await(second)), lid(5));
  EXPECT_EQ(status_of(await(absent)), Status::timed_out);
}

TEST_F(Resolving, ARoutersGidIsNotTakenForTheHostBehindIt) {
  network.routes[ip("10.7.0.5")] = {ib0, ip("10.0.0.1"), true};
  start_with_ipoib();
  EXPECT_EQ(status_of(ask(by_address(ip("10.7.0.5")))), Status::no_data);
  EXPECT_THAT(network.probed, ElementsAre());
}

TEST_F(Resolving, NodeDescriptionsCountOnlyWhenConfiguredAndUndisputed) {
  fabric.edit_node(7).description = NodeDescription::from(bytes_of("node00006 mlx5_1"));
  start();
  EXPECT_EQ(status_of(ask(by_address(named("node00009")))), Status::no_data);
  config.options.node_descriptions = true;
  service.value().reconfigure(config);
  EXPECT_EQ(dlid_in(ask(by_address(named("NODE00009")))), lid(9));
  EXPECT_EQ(dlid_in(ask(by_address(named("node00006 mlx5_1")))), lid(7));
  EXPECT_EQ(status_of(ask(by_address(named("node00006")))), Status::bad_destination);
  EXPECT_EQ(status_of(ask(by_address(named("leaf0-0")))), Status::no_data);
  EXPECT_EQ(sa().tally().requests[NodeRecord::id], 1);
}

TEST_F(Resolving, EachPortAndPartitionIsAnEndpointAndTheLargerAdapterComesFirst) {
  devices["sim1"] = host(2);
  devices["sim2"] = host(3);
  patch = [](LocalPort& port) {
    if (port.name.device == "sim0") return;
    port.name = {"dual", static_cast<PortNumber>(port.name.device == "sim1" ? 1 : 2)};
    port.device_port_count = 2;
    if (port.name.number == 2) port.pkeys = {0x7fff, 0, 0x8001, 0xffff};
  };
  config.own_addresses = {{named("blue"), {"dual", 2}, 1}, {named("lost"), {"dual", 1}, 1}};
  start();
  EXPECT_EQ(endpoint(1, 1).value().port_count, 2);
  EXPECT_EQ(endpoint(2, 1).value().port_count, 1);
  EXPECT_EQ(endpoint(1, 2).value().pkey, 0xffff);
  EXPECT_EQ(endpoint(2, 2).value().pkey, 0x8001);
  EXPECT_THAT(endpoint(2, 2).value().addresses, ElementsAre("blue"));
  EXPECT_TRUE(endpoint(4, 0));
  EXPECT_FALSE(endpoint(5, 0));
  EXPECT_THAT(logged, testing::HasSubstr("'lost dual 1 0x0001' has no effect"));

  const auto from = [this](const PathRecord& example) {
    return path_in(ask(by_path(PathRecord(example).set(PathRecord::dlid, lid(9))))).get(PathRecord::slid);
  };
  EXPECT_EQ(from({}), lid(1));
  EXPECT_EQ(from(PathRecord().set(PathRecord::sgid, gid(2))), lid(2));
  EXPECT_EQ(from(PathRecord().set(PathRecord::slid, lid(3))), lid(3));
}

TEST_F(Resolving, AnEndpointTakesAnyNumberOfAddresses) {
  config.own_addresses.emplace();
  for (int i = 0; i < 3000; ++i) config.own_addresses->push_back({named(fmt::format("alias{}", i)), {"sim0", 1}});
  start();
  EXPECT_EQ(endpoint(1, 0).value().addresses.size(), max_listed_addresses);
  EXPECT_EQ(dlid_in(ask(by_address(named("alias2999")))), lid(1));
}

TEST_F(Resolving, TheServiceIdIsPartOfTheKeyOnlyWhereTheSaHasQos) {
  const auto queries_for_two_services = [this] {
    start();
    const uint64_t before = path_queries();
    for (const uint64_t id : {1, 2, 1}) {
      ask(by_path(PathRecord().set(PathRecord::dlid, lid(9)).set(PathRecord::service_id, id)));
    }
    return path_queries() - before;
  };
  EXPECT_EQ(queries_for_two_services(), 1);
  fabric.faults().tamper = [](const sim::Delivery& request, sim::Message& reply) {
    constexpr ClassPortInfo::Field<uint32_t> mask = ClassPortInfo::capability_mask2;
    if (request.mad.get(Mad::attribute) != ClassPortInfo::id) return true;
    write_bits(reply, sa_mad::data.offset + mask.offset, mask.width, 0x2);
    return true;
  };
  EXPECT_EQ(queries_for_two_services(), 2);
}

}  // namespace
}  // namespace ibx::acm
