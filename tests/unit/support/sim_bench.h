#pragma once

#include "mad/engine.h"
#include "sim/fabric.h"
#include "sim/fat_tree.h"
#include "support/virtual_loop.h"

namespace ibx {

// A simulated fabric on virtual time, with an engine on its origin.
struct SimBench {
  explicit SimBench(Graph graph = sim::fat_tree(4), const sim::SubnetOptions& subnet = {},
                    const EngineOptions& options = {})
      : fabric(loop, std::move(graph), subnet),
        transport(fabric.attach(fabric.graph().origin())),
        engine(loop, *transport, options) {}

  // By description or its first word. An unknown name throws, which fails the test.
  [[nodiscard]] NodeIndex node(std::string_view name) const { return fabric.find(name).value(); }
  [[nodiscard]] PortRef port(std::string_view name, PortNumber number) const { return {node(name), number}; }
  [[nodiscard]] Lid lid(std::string_view name) const { return fabric.lid(fabric.first_end_port(node(name))); }

  VirtualLoop loop;
  sim::Fabric fabric;
  std::unique_ptr<Transport> transport;
  Engine engine;
};

}  // namespace ibx
