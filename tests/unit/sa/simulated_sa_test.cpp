#include <gmock/gmock.h>

#include "sa/client.h"
#include "sim/subnet_administrator.h"
#include "support/sim_bench.h"
#include "wire/sa_path.h"
#include "wire/sa_tables.h"

namespace ibx {
namespace {

class SimulatedSa : public testing::Test {
 protected:
  template <typename Record>
  size_t count(const SaQuery<Record>& query = {}) {
    return trusted.fetch_table(query).value().size();
  }
  template <typename Record>
  SaResult<Record> set(const Record& record) {
    return wait_for<SaResult<Record>>(bench.loop, [&](auto done) { sa.set(SaQuery<Record>{record}, done); });
  }
  SaQuery<PathRecord> path_to(std::string_view name) const {
    return SaQuery<PathRecord>()
        .where(PathRecord::slid, bench.lid("node00000"))
        .where(PathRecord::dlid, bench.lid(name));
  }

  SimBench bench;  // 16 hosts, and 20 switches of 4 ports
  SaClient sa{bench.engine};
  SaClient trusted{bench.engine, {.sm_key = sim::SubnetAdministrator::default_key}};
};

TEST_F(SimulatedSa, HasARecordForEverything) {
  EXPECT_EQ(count<NodeRecord>(), 36U);
  EXPECT_EQ(count<PortInfoRecord>(), 16U + 20 * 5);
  EXPECT_EQ(count<SwitchInfoRecord>(), 20U);
  EXPECT_EQ(count<LinkRecord>(), 2U * 48);
  EXPECT_EQ(count<PathRecord>(), 36U * 36);
  EXPECT_EQ(count<SlToVlRecord>(), 16U + 20 * 5 * 5);
  EXPECT_EQ(count<LinearForwardingRecord>(), 20U);
  EXPECT_EQ(count<McMemberRecord>(), 16U);
  EXPECT_EQ(count<SmInfoRecord>(), 1U);
}

TEST_F(SimulatedSa, FiltersByEachComponentGiven) {
  const auto links = SaQuery<LinkRecord>().where(LinkRecord::from_lid, bench.lid("leaf0-0"));
  EXPECT_EQ(count(links), 4U);
  EXPECT_EQ(sa.fetch(SaQuery(links).where(LinkRecord::from_port, 2)).value().get(LinkRecord::to_lid),
            bench.lid("node00001"));
  EXPECT_EQ(count(SaQuery<NodeRecord>().where(NodeRecord::type, NodeType::switch_node)), 20U);
  auto managers = SaQuery<PortInfoRecord>().where(PortInfoRecord::capability_mask, port_capability::is_sm);
  managers.modifier = PortInfoRecord::match_capability_bits;
  EXPECT_EQ(count(managers), 1U);
}

TEST_F(SimulatedSa, ForwardingTablesLeadToTheDestination) {
  const Lid destination = bench.lid("node00013");
  PortRef at = bench.port("leaf0-0", 0);
  for (int hop = 0; hop < 5; ++hop) {
    const auto query = SaQuery<LinearForwardingRecord>().where(LinearForwardingRecord::lid, bench.fabric.lid(at));
    const auto table = sa.fetch(query).value().part(LinearForwardingRecord::table);
    at = bench.fabric.link_peer({at.node, table.at(raw(destination))}).value_or(PortRef());
  }
  EXPECT_EQ(at.node, bench.node("node00013"));
}

TEST_F(SimulatedSa, APathIsSlowedOnRequestAndNeverSpedUp) {
  constexpr uint8_t gbps_40 = 7, gbps_100 = 16, gbps_200 = 17;
  const auto rate_for = [&](Selector selector, uint8_t rate) {
    const auto path =
        sa.fetch(path_to("node00009").where(PathRecord::rate_selector, selector).where(PathRecord::rate, rate));
    return path ? sa_rate_in_mbps(path->get(PathRecord::rate)) : 0;
  };
  EXPECT_EQ(rate_for(Selector::greater_than, gbps_40), 100'000U);
  EXPECT_EQ(rate_for(Selector::exactly, gbps_40), 40'000U);
  EXPECT_EQ(rate_for(Selector::less_than, gbps_100), 80'000U);
  EXPECT_EQ(rate_for(Selector::exactly, gbps_200), 0U);
}

TEST_F(SimulatedSa, KnowsNoPathOutsideAPartitionOrToAnUnpluggedHost) {
  EXPECT_EQ(count(path_to("node00009").where(PathRecord::pkey, 0x7fff)), 1U);
  EXPECT_EQ(count(path_to("node00009").where(PathRecord::pkey, 0x8123)), 0U);
  bench.fabric.unlink(bench.port("node00009", 1));
  EXPECT_EQ(count(path_to("node00009")), 0U);
  EXPECT_EQ(count<NodeRecord>(), 35U);
}

TEST_F(SimulatedSa, KeepsSecretsFromTheUntrusted) {
  bench.fabric.set_m_key(bench.port("node00003", 1), 0x5ec7e7, 1);
  const auto port = SaQuery<PortInfoRecord>().where(PortInfoRecord::lid, bench.lid("node00003"));
  EXPECT_EQ(sa.fetch(port).value().get(PortInfoRecord::m_key), 0U);
  EXPECT_EQ(trusted.fetch(port).value().get(PortInfoRecord::m_key), 0x5ec7e7U);
  EXPECT_EQ(sa.fetch<McMemberRecord>({}).value().get(McMemberRecord::port_gid), Gid());

  ASSERT_TRUE(set(ServiceRecord().set(ServiceRecord::service_id, 9).set_bytes(ServiceRecord::key, bytes_of("key"))));
  EXPECT_EQ(text_in(sa.fetch<ServiceRecord>({}).value().get_bytes(ServiceRecord::key)), "");
  EXPECT_EQ(text_in(trusted.fetch<ServiceRecord>({}).value().get_bytes(ServiceRecord::key)), "key");
  EXPECT_EQ(set(InformInfo::subscription(256)).error().status, sa_status::denied);
}

TEST_F(SimulatedSa, ReportsToSubscribersWhileTheySubscribe) {
  std::vector<Gid> gone;
  ASSERT_TRUE(bench.transport->serve(MadClass::sa, Method::report));
  bench.engine.on_unsolicited([&gone](const Endpoint& /*from*/, const Mad& report) {
    gone.push_back(Notice::from(report.get_bytes(sa_mad::data)).get(Notice::gid));
  });
  ASSERT_TRUE(set(InformInfo::subscription(trap_number::gid_out_of_service)));
  EXPECT_EQ(count<InformInfoRecord>(), 1U);
  bench.fabric.unlink(bench.port("node00009", 1));
  ASSERT_TRUE(set(InformInfo::subscription(trap_number::gid_out_of_service, false)));
  bench.fabric.unlink(bench.port("node00010", 1));
  EXPECT_EQ(count<InformInfoRecord>(), 0U);
  EXPECT_EQ(gone, std::vector{bench.fabric.gid(bench.port("node00009", 1))});
}

TEST(SimulatedSaWithLmc, HasAPathForEachPairOfLidsUpToTheNumberAsked) {
  SimBench bench(sim::fat_tree(2), {.lmc = 1});
  SaClient sa(bench.engine);
  auto query = SaQuery<PathRecord>()
                   .where(PathRecord::sgid, bench.engine.port().gid)
                   .where(PathRecord::dgid, bench.fabric.gid(bench.port("node00001", 1)));
  EXPECT_EQ(sa.fetch_table(query).value().size(), 4U);
  EXPECT_EQ(sa.fetch_table(query.where(PathRecord::path_count, 3)).value().size(), 3U);
}

}  // namespace
}  // namespace ibx
