#include "model/analysis/cut_off.h"

#include <gmock/gmock.h>

#include <set>

#include "support/random_fabric.h"

namespace ibx {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::set<PortRef> reached_from(const Graph& graph, PortRef start) {
  std::set<PortRef> reached{start};
  for (size_t before = 0; std::exchange(before, reached.size()) != reached.size();) {
    for (const Link& link : graph.links()) {
      const PortRef a = graph.end_port(link.a), b = graph.end_port(link.b);
      if (reached.contains(a) || reached.contains(b)) reached.insert({a, b});
    }
  }
  return reached;
}

TEST(CutOff, TheSmallerSideOfAChainIsCutOff) {
  const Graph graph = switch_chain(5);
  const NodeIndex last = graph.port({graph.port(graph.origin()).peer.value().node, 2}).peer.value().node;
  EXPECT_THAT(cut_off_by(graph, {}), IsEmpty());
  EXPECT_EQ(cut_off_by(graph, {.links = {{last, 1}}}).size(), 2U);
  EXPECT_THAT(cut_off_by(graph, {.links = {graph.origin()}}), ElementsAre(graph.origin()));
}

TEST(CutOff, ComponentsAreWhatASearchFindsOnceTheLinksAreGone) {
  for_each_seed(20, [](Dice& dice) {
    const Graph graph = random_fabric(dice);
    Graph pulled = graph;
    Loss loss;
    for (const Link& link : graph.links()) {
      if (!dice.one_in(4)) continue;
      loss.links.push_back(dice.one_in(2) ? link.a : link.b);
      pulled.disconnect(link.a);
    }
    const Components components(graph, loss);
    const PortRef start = dice.one_of(graph.end_ports());
    const std::set<PortRef> reached = reached_from(pulled, start);
    for (const PortRef end : graph.end_ports()) {
      EXPECT_EQ(components.of(end) == components.of(start), reached.contains(end));
    }
  });
}

}  // namespace
}  // namespace ibx
