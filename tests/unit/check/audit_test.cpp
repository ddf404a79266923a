#include "formats/snapshot/snapshot_file.h"
#include "model/analysis/memberships.h"
#include "support/locked_bench.h"

namespace ibx::check {
namespace {

// A key for each port, a tenant on each of leaf1 and leaf2, and switches that enforce it.
struct HardenedBench : LockedBench {
  HardenedBench() {
    lock();
    for (const PortRef port : ports_facing_hosts(fabric.graph())) {
      fabric.edit_info(port).set(PortInfo::enforce_inbound, true).set(PortInfo::enforce_outbound, true);
      const std::string name(fabric.graph().node(fabric.link_peer(port)->node).description.text());
      if (name != "h00 mlx5_0") assign(name, {0x7fff, static_cast<uint16_t>(0x8010 + name[1] - '0')});
    }
  }

  void assign(std::string_view name, const std::vector<uint16_t>& pkeys) {
    put(name, pkeys);
    set_pkeys(fabric, fabric.link_peer(port(name, 1)).value(), pkeys);
  }
};

TEST(Audit, AHardenedFabricHasNoFinding) {
  HardenedBench bench;
  bench.criteria.audit.managers = {"h00"};
  EXPECT_THAT(bench.audit(), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
  EXPECT_EQ(bench.fabric.tally().sets + bench.violations(), 0);
}

TEST(Audit, AnOpenFabricHasOneFindingForEachCauseAndPassesCheck) {
  LockedBench bench;
  EXPECT_THAT(bench.audit(), ElementsAre(StartsWith("no_m_key"), StartsWith("open_default_partition: \"h[01-03,"),
                                         StartsWith("unenforced_partitions: \"leaf[0-2]\" ports 1-4")));
  EXPECT_EQ(bench.verdict.findings[0].places.size(), 17);
  EXPECT_THAT(bench.judge(), IsEmpty());
}

TEST(Audit, WeakAndSharedKeys) {
  LockedBench bench;
  for (const PortRef end : bench.fabric.graph().end_ports()) bench.fabric.set_m_key(end, 7, 0);
  EXPECT_THAT(bench.audit(), ElementsAre(StartsWith("weak_m_key"), StartsWith("shared_m_key"), testing::_, testing::_));
  for (const PortRef end : bench.fabric.graph().end_ports()) bench.fabric.set_m_key(end, 7, 1);
  EXPECT_THAT(bench.audit(), ElementsAre(StartsWith("weak_m_key"), testing::_, testing::_));
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("17 ports")));
}

TEST(Audit, NamesEachHoleInAHardenedFabric) {
  HardenedBench bench;
  bench.criteria.audit.managers = {to_string(bench.keyed.port().gid.guid)};
  bench.fabric.start_sm(bench.port("h03", 1), SmState::standby);
  bench.fabric.set_m_key(bench.port("h02", 1), 0, 2);
  bench.assign("h03", {0xffff});
  bench.assign("h11", {0x7fff, 0x8011, 0x0012});
  bench.fabric.edit_info(bench.port("leaf2", 1)).set(PortInfo::enforce_inbound, false);
  set_pkeys(bench.fabric, bench.port("leaf2", 4), std::vector<uint16_t>{0xffff, 0x8012});
  bench.fabric.edit_info(bench.port("h22", 1)).set(PortInfo::pkey_violations, 3);
  const std::vector<std::string> expected{R"(foreign_sm: "h03 mlx5_0" port 1)",
                                          R"(no_m_key: "h02 mlx5_0" port 1)",
                                          R"(open_default_partition: "h03 mlx5_0" port 1)",
                                          R"(several_tenants: "h11 mlx5_0" port 1)",
                                          R"(unenforced_partitions: "leaf2" port 1)",
                                          R"(unenforced_partitions: "leaf2" port 4)",
                                          R"(key_violations: "h22 mlx5_0" port 1)"};
  EXPECT_EQ(bench.audit(), expected);

  const Snapshot saved =
      decode_snapshots(encode_snapshots({&bench.snapshot, 1}).value(), "file", Parts::all()).value().fabrics.at(0);
  EXPECT_EQ(conclude(examine(saved, bench.criteria, {}, audit_rules)).findings.size(), expected.size());
}

TEST(Audit, ClientsOfASharedServiceAreNotInTwoTenants) {
  HardenedBench bench;
  bench.assign("h03", {0x7fff, 0x8020});
  for (const std::string_view name : {"h10", "h11", "h20", "h21"}) {
    bench.assign(name, {0x7fff, static_cast<uint16_t>(0x8010 + name[1] - '0'), 0x0020});
  }
  EXPECT_THAT(bench.audit(), IsEmpty());
}

TEST(Audit, JudgesOpensmConf) {
  HardenedBench bench;
  const auto kinds_for = [&](std::string_view text) {
    bench.criteria.audit.opensm = OpensmConfig::parse(text, "opensm.conf").value();
    std::vector<std::string> kinds = bench.audit();
    for (std::string& kind : kinds) kind.resize(kind.find(':'));
    return kinds;
  };
  EXPECT_THAT(kinds_for("# defaults\nsm_key 0x0000000000000001\nvs_key_enable 1\n"),
              ElementsAre("no_m_key", "default_sm_key", "default_sa_key", "open_sa", "no_class_key"));
  EXPECT_THAT(
      kinds_for("m_key 0x5\r\nsm_key 0x77\r\nsa_key 99 # ours\r\nsa_enhanced_trust_model TRUE\r\nvs_key_enable 2"),
      IsEmpty());
  EXPECT_THAT(OpensmConfig::parse("\nsa_key secret", "f").error().message,
              AllOf(StartsWith("f:2"), Not(HasSubstr("secret"))));
  EXPECT_FALSE(OpensmConfig::parse("Default=0x7fff: ALL;", "partitions.conf"));
}

}  // namespace
}  // namespace ibx::check
