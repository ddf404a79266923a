// An XDR adapter has one end port, whose planes are cabled to the chips of a switch.
#include "check/check_bench.h"

namespace ibx::check {
namespace {

Graph four_planes() {
  constexpr LinkRate plane_rate{1, Speed::xdr};
  sim::Builder builder;
  for (NodeIndex chip = 0; chip < 4; ++chip) {
    NodeInfo& info = builder.graph().node(builder.add_switch(fmt::format("chip{}", chip))).info;
    info.set(NodeInfo::device_id, sim::device_id::quantum_3).set(NodeInfo::system_guid, sim::default_first_guid);
  }
  for (NodeIndex chip = 0; chip < 4; ++chip) builder.connect({chip, 7}, {(chip + 1) % 4, 8}, plane_rate);
  for (PortNumber number = 1; number <= 3; ++number) {
    const NodeIndex host = builder.add_adapter(fmt::format("gpu{} mlx5_0", number), 4);
    for (PortNumber plane = 1; plane <= 4; ++plane) {
      builder.graph().port({host, plane}).guid = builder.graph().node(host).guid();
      builder.connect({host, plane}, {plane - 1U, number}, plane_rate);
    }
  }
  return builder.take();
}

TEST(Planes, AreNoDuplicatesAndAreReadOnce) {
  CheckBench bench(four_planes());
  EXPECT_EQ(bench.fabric.lid(bench.port("gpu2", 4)), bench.fabric.lid(bench.port("gpu2", 1)));
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
  EXPECT_EQ(bench.verdict.ports_read, 4U * 5 + 3);

  bench.counters().set(bench.port("gpu2", 1), Counter::symbol_errors, 5000);
  EXPECT_THAT(bench.check(), ElementsAre(HasSubstr("SymbolErrorCounter 5000")));
}

TEST(Planes, MeetAnExpectedRateTogether) {
  CheckBench bench(four_planes());
  bench.criteria.expected_rate = LinkRate{4, Speed::xdr};
  EXPECT_THAT(bench.check(), Not(testing::Contains(HasSubstr("gpu"))));
  bench.fabric.unlink(bench.port("gpu2", 3));
  EXPECT_THAT(bench.check(), testing::Contains(HasSubstr("gpu")).Times(1));
  EXPECT_THAT(bench.check(),
              testing::Contains(AllOf(StartsWith("narrow_link"), HasSubstr("gpu2"), HasSubstr("3xXDR"))));
}

TEST(Planes, AddUpToTheRateOfTheirEndPort) {
  CheckBench bench(four_planes());
  const Node& host = bench.fabric.graph().node(bench.node("gpu2"));
  EXPECT_EQ(to_string(host.summed_rate(3)), "4xXDR");
  bench.fabric.unlink(bench.port("gpu2", 1));
  EXPECT_EQ(host.end_port(4), 2);
  EXPECT_EQ(to_string(host.summed_rate(2)), "3xXDR");
}

}  // namespace
}  // namespace ibx::check
