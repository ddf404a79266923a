#include "routing/digraph.h"

#include <algorithm>
#include <map>

namespace ibx::routing {

// Tarjan's algorithm, with a stack of its own since a path can be as long as the graph.
std::vector<std::vector<Vertex>> cyclic_parts(const Digraph& graph) {
  constexpr uint32_t unseen = 0, settled = UINT32_MAX;
  struct Frame {
    Vertex vertex;
    uint32_t number;
    size_t next_edge;
  };
  std::vector<uint32_t> lowest(graph.size(), unseen);
  std::vector<Frame> frames;
  std::vector<Vertex> open;
  std::vector<std::vector<Vertex>> parts;
  uint32_t seen = 0;
  const auto enter = [&](Vertex vertex) {
    lowest[vertex] = ++seen;
    frames.push_back({vertex, seen, 0});
    open.push_back(vertex);
  };
  for (Vertex root = 0; root < graph.size(); ++root) {
    if (lowest[root] == unseen && !graph[root].empty()) enter(root);
    while (!frames.empty()) {
      const auto [at, number, next_edge] = frames.back();
      if (next_edge < graph[at].size()) {
        const Vertex next = graph[at][next_edge];
        if (lowest[next] == unseen) {
          enter(next);
        } else {
          lowest[at] = std::min(lowest[at], lowest[next]);
          ++frames.back().next_edge;
        }
        continue;
      }
      frames.pop_back();
      if (lowest[at] != number) continue;
      std::vector<Vertex> part;
      for (; lowest[at] != settled; open.pop_back()) {
        part.push_back(open.back());
        lowest[open.back()] = settled;
      }
      std::ranges::sort(part);
      if (part.size() > 1 || std::ranges::count(graph[at], at) != 0) parts.push_back(std::move(part));
    }
  }
  std::ranges::sort(parts);
  return parts;
}

std::vector<Vertex> cycle_in(const Digraph& graph, const std::vector<Vertex>& part) {
  const Vertex start = part.front();
  std::map<Vertex, Vertex> before;
  std::vector<Vertex> reached{start};
  for (size_t next = 0; !before.contains(start); ++next) {
    const Vertex at = reached[next];
    for (const Vertex to : graph[at]) {
      if (std::ranges::binary_search(part, to) && before.try_emplace(to, at).second) reached.push_back(to);
    }
  }
  std::vector<Vertex> cycle{before[start]};
  while (cycle.back() != start) cycle.push_back(before[cycle.back()]);
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace ibx::routing
