#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mad/engine.h"
#include "model/graph.h"
#include "via/choice.h"

namespace ibx {

// An open port with its engine: the way into one fabric.
struct Connection {
  std::string via;
  std::vector<std::string> notes;  // for stderr: that it is simulated, and its file's warnings
  std::unique_ptr<Transport> transport;
  std::unique_ptr<Engine> engine;

  Connection() = default;
  Connection(Connection&&) = default;
  Connection& operator=(Connection&& other) noexcept;  // drops the engine before its transport
  ~Connection() = default;
};

Result<Connection> connect(EventLoop& loop, const PortChoice& choice, const EngineOptions& options = {});

// Keeps the first of the connections that lead into one fabric, and gives the ports of the others. Asks the fabrics, so
// it runs the loop.
std::vector<std::string> keep_distinct_fabrics(std::vector<Connection>& connections);

// Whether a local port with this GUID is on that fabric.
bool has_port(const Graph& graph, Guid port_guid);

}  // namespace ibx
