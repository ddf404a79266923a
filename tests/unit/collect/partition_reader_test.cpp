#include "collect/partition_reader.h"

#include <gmock/gmock.h>

#include "collect/watch.h"
#include "sim/management_agent.h"
#include "support/sim_bench.h"
#include "wire/smp_tables.h"

namespace ibx {
namespace {

struct PartitionReaderTest : testing::Test, SimBench {
  Partitions read() {
    return wait_for<Partitions>(loop, [&](auto done) { task = start_reading_partitions(engine, topology, done); });
  }
  [[nodiscard]] PortRef found(PortRef port_of_fabric) const {
    return {topology.graph.find(fabric.graph().node(port_of_fabric.node).guid()).value(), port_of_fabric.port};
  }

  Topology topology = take_snapshot(engine, {}).topology;
  PortRef host = port("node00005", 1);
  std::unique_ptr<Task> task;
};

TEST_F(PartitionReaderTest, ReadsPastAGapByRouteOrByLidWithOneSmpForEachBlock) {
  std::vector<uint16_t> pkeys(100);
  pkeys.front() = 0x7fff;
  pkeys.back() = 0x8042;
  sim::set_pkeys(fabric, host, pkeys);
  uint64_t blocks = 0;
  for (const PortRef end : topology.graph.end_ports()) {
    blocks += (topology.graph.node(end.node).info.get(NodeInfo::partition_capacity) + 31U) / 32;
  }
  for (const Source source : {Source::smps, Source::subnet_administrator}) {
    topology.source = source;
    const uint64_t before = fabric.tally().smps;
    const Partitions partitions = read();
    EXPECT_EQ(fabric.tally().smps - before, blocks);
    EXPECT_TRUE(partitions.failures.empty());
    ASSERT_EQ(partitions.tables.size(), topology.graph.size());
    EXPECT_EQ(partitions.find(found(host))->pkeys, pkeys);
    EXPECT_THAT(partitions.find(found(port("leaf0-0", 0)))->pkeys, testing::ElementsAre(0xffff));
  }
}

TEST_F(PartitionReaderTest, ATableThatIsReadInPartIsUnknown) {
  fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message&) {
    return request.mad.get(Mad::modifier) != 1;
  };
  const Partitions partitions = read();
  EXPECT_EQ(partitions.find(found(host)), nullptr);
  EXPECT_EQ(partitions.tables.size() + partitions.failures.size(), topology.graph.size());
  const auto failure = std::ranges::find(partitions.failures, found(host), &Failure::at);
  ASSERT_NE(failure, partitions.failures.end());
  EXPECT_EQ(failure->kind, Failure::Kind::no_answer);
  EXPECT_EQ(failure->step, Failure::Step::partitions);
}

TEST_F(PartitionReaderTest, ASharedLidIsNotAsked) {
  topology.source = Source::subnet_administrator;
  topology.graph.port(found(host)).info->set(PortInfo::lid, lid("node00006"));
  const Partitions partitions = read();
  ASSERT_EQ(partitions.failures.size(), 2U);
  EXPECT_EQ(partitions.failures[0].kind, Failure::Kind::duplicate_lid);
  EXPECT_EQ(partitions.find(found(host)), nullptr);
}

}  // namespace
}  // namespace ibx
