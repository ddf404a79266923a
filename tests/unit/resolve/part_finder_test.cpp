#include "resolve/part_finder.h"

#include <gmock/gmock.h>

#include "collect/watch.h"
#include "formats/stock/link_list.h"
#include "report/listings/error_report.h"
#include "sim/builder.h"
#include "support/sick_fabric.h"

namespace ibx {
namespace {

// What iblinkinfo and ibqueryerrors print about an address, given this topology.
std::string answer_from(SimBench& bench, Topology topology, const TypedAddress& address) {
  const NodeNameMap names;
  const auto found = Directory(topology.graph, names).find_nodes(address);
  if (!found) return found.error().message;
  ErrorReportOptions errors;
  for (const EndPort& port : *found) errors.nodes.add(port.node_guid);
  Snapshot snapshot{.topology = std::move(topology)};
  const ReadScope scope{[&errors](const Graph& graph) { return errors.ports(graph); }};
  add_to_snapshot(bench.engine, snapshot, {{.counters = errors.counters(), .scope = scope}});
  Output out;
  const LinkChoice links{.nodes = errors.nodes};
  LinkListWriter(out, names, links, {}).write(snapshot.graph());
  ErrorReport(snapshot, errors, names).write_text(out);
  return out.text();
}

TypedAddress any_address_of(const sim::Fabric& fabric, NodeIndex index, Dice& dice) {
  const Node& node = fabric.graph().node(index);
  const std::string name(node.description.text());
  const std::vector<TypedAddress> addresses{NodeName{name}, NodeName{name.substr(0, name.find(' '))}, node.guid(),
                                            fabric.lid(fabric.first_end_port(index))};
  return dice.one_of(addresses);
}

TEST(PartFinder, AnswersAsTheWholeWalkDoesOnSickFabrics) {
  unsigned narrow = 0, walked = 0;
  for_each_seed(150, [&](Dice& dice) {
    SimBench bench(dice.one_in(3) ? random_fabric(dice) : random_cluster(dice));
    if (bench.fabric.graph().links().empty()) return;
    std::vector<TypedAddress> addresses;
    for (unsigned count = 0; count < 4; ++count) {
      addresses.push_back(any_address_of(bench.fabric, dice.between(0, bench.fabric.graph().size() - 1), dice));
    }
    SCOPED_TRACE(plant_faults(bench, dice));
    const Topology whole = discover(bench.engine);
    for (const TypedAddress& address : addresses) {
      const std::optional<Topology> part = find_part(bench.engine, {{address}}, {}, {});
      ++(part ? narrow : walked);
      if (part) {
        EXPECT_EQ(answer_from(bench, *part, address), answer_from(bench, whole, address));
      }
    }
  });
  EXPECT_GT(narrow, walked);
  EXPECT_GT(walked, 0U);
}

TEST(PartFinder, CostsNoMoreOnALargerFabric) {
  const auto cost_on = [](unsigned radix) {
    SimBench bench(sim::fat_tree(radix));
    return find_part(bench.engine, {.addresses = {NodeName{"leaf3-1"}}, .port = 1}, {}, {}).value().mads_sent;
  };
  EXPECT_EQ(cost_on(4), cost_on(12));
}

// Hosts gpu0 to gpu2, each with an adapter on leaf0 and one on leaf1.
Graph two_rails() {
  sim::Builder builder;
  builder.add_switch("leaf0");
  builder.add_switch("leaf1");
  builder.connect({0, 8}, {1, 8});
  for (PortNumber host = 0; host < 3; ++host) {
    for (const NodeIndex rail : {0U, 1U}) {
      builder.add_host(fmt::format("gpu{} mlx5_{}", host, rail), {rail, static_cast<PortNumber>(host + 1)});
    }
  }
  return builder.take();
}

TEST(PartFinder, LeavesToDiscoveryAHostWhoseAdapterTheSaLacks) {
  SimBench bench(two_rails());
  const PortRef adapter = bench.port("gpu1 mlx5_1", 1), leaf = bench.port("leaf1", 2);
  bench.fabric.unlink(adapter);
  keep_sa_tables(bench);
  bench.fabric.link(leaf, adapter);
  EXPECT_FALSE(find_part(bench.engine, {{NodeName{"gpu1"}}}, {}, {}));
  EXPECT_FALSE(find_part(bench.engine, {.lists = {"gpu[1-2]"}}, {}, {}));
  EXPECT_TRUE(find_part(bench.engine, {{NodeName{"gpu1 mlx5_0"}}}, {}, {}));
  EXPECT_TRUE(find_part(bench.engine, {.lists = {"gpu[0,2]"}}, {}, {}));
}

TEST(PartFinder, LeavesToDiscoveryWhatMayFitANodeThatTheSaLacks) {
  SimBench bench(two_rails());
  EXPECT_FALSE(find_part(bench.engine, {.lists = {"gpu*"}}, {}, {}));
  EXPECT_FALSE(find_part(bench.engine, {.lists = {"gpu[2-3]"}}, {}, {}));
}

}  // namespace
}  // namespace ibx
