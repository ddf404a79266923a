#include "via/connection.h"

#include "port/umad_transport.h"
#if IBX_SIM
#include "sim/open.h"
#endif

namespace ibx {
namespace {

Result<> open_simulation([[maybe_unused]] EventLoop& loop, Connection& connection) {
#if IBX_SIM
  sim::Opened opened = IBX_TRY(sim::open(loop, connection.via));
  connection.transport = std::move(opened.transport);
  connection.notes = std::move(opened.warnings);
  connection.notes.push_back(connection.via + " is a simulated fabric; no hardware is used");
  return {};
#else
  return fail("{}: this build of ibx has no embedded fabric", connection.via);
#endif
}

}  // namespace

Connection& Connection::operator=(Connection&& other) noexcept {
  engine = std::move(other.engine);
  transport = std::move(other.transport);
  via = std::move(other.via);
  notes = std::move(other.notes);
  return *this;
}

Result<Connection> connect(EventLoop& loop, const PortChoice& choice, const EngineOptions& options) {
  Connection connection;
  connection.via = choice.via;
  if (choice.port) {
    connection.transport = IBX_TRY(open_umad_port(loop, LocalPorts(), *choice.port));
  } else {
    IBX_TRY(open_simulation(loop, connection));
  }
  connection.engine = std::make_unique<Engine>(loop, *connection.transport, options);
  return connection;
}

std::vector<Engine*> engines_of(const std::vector<Connection>& connections) {
  std::vector<Engine*> engines;
  engines.reserve(connections.size());
  for (const Connection& connection : connections) engines.push_back(connection.engine.get());
  return engines;
}

}  // namespace ibx
