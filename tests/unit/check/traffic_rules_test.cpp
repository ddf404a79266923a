// The findings of plain `check` about settings that break traffic.
#include <random>

#include "model/analysis/memberships.h"
#include "support/locked_bench.h"

namespace ibx::check {
namespace {

// Hosts gpu0 to gpu3, with mlx5_0 to mlx5_3 on a leaf each. The first two are one tenant's, and the rest another's.
struct TrafficBench : LockedBench {
  TrafficBench() : LockedBench(rails()) {
    for (unsigned host = 0; host < 4; ++host) {
      for (unsigned rail = 0; rail < 4; ++rail) {
        put(fmt::format("gpu{} mlx5_{}", host, rail), {0xffff, static_cast<uint16_t>(0x8010 + host / 2)});
      }
    }
  }

  static Graph rails() {
    sim::Builder builder;
    const NodeIndex spine = builder.add_switch("spine");
    for (PortNumber rail = 0; rail < 4; ++rail) {
      const NodeIndex leaf = builder.add_switch(fmt::format("leaf{}", rail));
      for (PortNumber host = 0; host < 4; ++host) {
        builder.add_host(fmt::format("gpu{} mlx5_{}", host, rail), {leaf, static_cast<PortNumber>(host + 1)});
      }
      builder.connect({leaf, 8}, {spine, static_cast<PortNumber>(rail + 1)});
    }
    return builder.take();
  }
};

TEST(OddPartition, NamesTheAdapterThatDiffers) {
  for (const std::vector<uint16_t>& pkeys : {std::vector<uint16_t>{0xffff}, {0xffff, 0x8010}, {0xffff, 0x0011}}) {
    TrafficBench bench;
    EXPECT_THAT(bench.judge(), IsEmpty());
    bench.put("gpu2 mlx5_1", pkeys);
    EXPECT_THAT(bench.judge(), ElementsAre(R"(odd_partition: "gpu2 mlx5_1" port 1)"));
  }
}

TEST(OddPartition, AStorageAdapterDiffersOnPurpose) {
  TrafficBench bench;
  for (const std::string_view name : {"gpu2 mlx5_3", "gpu3 mlx5_3"}) bench.put(name, {0xffff, 0x8020});
  bench.put("gpu1 mlx5_1", {0x8010, 0, 0x7fff});
  EXPECT_THAT(bench.judge(), IsEmpty());
}

TEST(LinkSettings, DifferBetweenEndsOrFromLikeLinks) {
  LockedBench bench;
  bench.fabric.edit_info(bench.port("leaf1", 7)).set(PortInfo::operational_vls, 1);
  for (const PortRef end : {bench.port("leaf2", 2), bench.port("h21", 1)}) {
    bench.fabric.edit_info(end).set(PortInfo::neighbor_mtu, 4);
  }
  EXPECT_THAT(bench.judge(),
              ElementsAre(StartsWith("mtu_mismatch: \"leaf2\" port 2"), StartsWith("vl_mismatch: \"leaf1\" port 7")));
}

TEST(Ipoib, APortUnderTheGroupsMtuOrRateCannotJoin) {
  LockedBench bench;
  for (const PortRef end : {bench.port("leaf2", 2), bench.port("h21", 1)}) {
    bench.fabric.edit_info(end).set(PortInfo::neighbor_mtu, 3);
  }
  bench.degrade(bench.port("leaf1", 1), "1xSDR");
  bench.degrade(bench.port("leaf1", 2), "4xSDR");
  EXPECT_THAT(bench.judge(), ElementsAre(StartsWith("narrow_link"), StartsWith("slow_link"),
                                         StartsWith("cannot_join_ipoib: \"leaf2\" port 2")));
  EXPECT_THAT(bench.verdict.findings[0].also, ElementsAre(Kind::cannot_join_ipoib));
  EXPECT_THAT(bench.verdict.findings[1].also, IsEmpty());
}

TEST(SeparatedPairs, AreThoseThatAreCountedOneByOne) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    Partitions partitions;
    std::vector<PortRef> ends;
    for (NodeIndex node = 0; node < 12; ++node) {
      PKeyTable& table = partitions.tables.emplace_back(PKeyTable{ends.emplace_back(PortRef{node, 1})});
      for (auto count = random() % 4; count > 0; --count)
        table.pkeys.push_back(static_cast<uint16_t>(random() & 0x8003));
    }
    uint64_t separated = 0;
    for (const PKeyTable& a : partitions.tables) {
      for (const PKeyTable& b : partitions.tables) {
        if (&a != &b && partitions_between(a.pkeys, b.pkeys).empty()) ++separated;
      }
    }
    EXPECT_EQ(count_separated_pairs(partitions, ends), separated);
  }
}

}  // namespace
}  // namespace ibx::check
