#pragma once

#include <gmock/gmock.h>

#include <set>

#include "collect/discovery.h"
#include "report/failures.h"
#include "support/sim_bench.h"

// Compares what discovery found with the graph that the simulator was given.
namespace ibx {

inline std::string name_in_test(const Node& node) { return std::string(node.description.text()); }

// Cables as text that does not depend on the order of nodes.
inline std::set<std::string> cables_of(const Graph& graph) {
  const auto end = [&](PortRef port) {
    return fmt::format("{}[{}]", to_string(graph.node(port.node).guid()), port.port);
  };
  std::set<std::string> cables;
  for (const auto& [a, b] : graph.links()) cables.insert(std::min(end(a), end(b)) + std::max(end(a), end(b)));
  return cables;
}

inline std::vector<std::string> messages_of(const Topology& found) {
  std::vector<std::string> messages;
  for (const Failure& failure : found.failures) messages.push_back(describe(failure, found.graph, {}));
  return messages;
}

inline void expect_whole(const Topology& found, const Graph& truth) {
  EXPECT_THAT(messages_of(found), testing::IsEmpty());
  ASSERT_EQ(found.graph.size(), truth.size());
  ASSERT_EQ(cables_of(found.graph), cables_of(truth));
  for (const Node& node : found.graph.nodes()) {
    const Node& real = truth.node(truth.find(node.guid()).value());
    EXPECT_EQ(node.description, real.description);
    for (PortNumber port = 1; port <= node.port_count(); ++port) {
      if (!node.ports[port].peer) continue;
      EXPECT_EQ(to_string(node.rate(port)), to_string(real.rate(port)));
      EXPECT_EQ(node.lid(port), real.lid(port));
    }
  }
}

// Each cable that leaves what was found for what was not has a failure that points to it.
inline void expect_gaps_named(const Topology& found, const Graph& truth) {
  for (NodeIndex index = 0; index < found.graph.size(); ++index) {
    const Node& node = found.graph.node(index);
    const Node& real = truth.node(truth.find(node.guid()).value());
    for (PortNumber port = 1; port <= node.port_count(); ++port) {
      const PortRef exit{index, port};
      if (!(node.is_switch() || exit == found.graph.origin()) || node.ports[port].peer || !real.ports[port].peer)
        continue;
      const auto names_it = [&](const Failure& failure) { return failure.behind == exit || failure.node == index; };
      EXPECT_TRUE(std::any_of(found.failures.begin(), found.failures.end(), names_it))
          << name_in_test(real) << " port " << +port << " is missing without a word";
    }
  }
}

// Whatever the nodes said, both ends of each cable agree and each failure can be put in words.
inline void expect_consistent(const Topology& found) {
  for (const auto& [a, b] : found.graph.links()) {
    EXPECT_EQ(found.graph.port(a).peer, b);
    EXPECT_EQ(found.graph.port(b).peer, a);
  }
  EXPECT_THAT(messages_of(found), testing::Each(testing::HasSubstr("route")));
}

}  // namespace ibx
