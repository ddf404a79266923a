#pragma once

#include <cstdint>
#include <vector>

namespace ibx::routing {

using Vertex = uint32_t;
// By vertex: those that its edges lead to.
using Digraph = std::vector<std::vector<Vertex>>;

// The strongly connected parts that hold a cycle, each in order of vertex.
std::vector<std::vector<Vertex>> cyclic_parts(const Digraph& graph);
// A shortest cycle through the first vertex of such a part, beginning there.
std::vector<Vertex> cycle_in(const Digraph& graph, const std::vector<Vertex>& part);

}  // namespace ibx::routing
