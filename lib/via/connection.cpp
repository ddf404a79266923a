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
  if (opened.is_from_file) {
    connection.notes.back() +=
        ". Its counters, states and routes are made up; --from FILE reports only what the file says";
  }
  return {};
#else
  return fail("{}: this build of ibx has no embedded fabric", connection.via);
#endif
}

// A container often sees every port in sysfs, and has the device file of only one.
Result<> open_port(EventLoop& loop, const LocalPort& first, std::span<const LocalPort> others, Connection& connection) {
  auto opened = open_umad_port(loop, LocalPorts(), first);
  const Error first_error = opened ? Error() : opened.error();
  for (const LocalPort& other : others) {
    if (opened) break;
    connection.notes.push_back("passing over " + opened.error().message);
    connection.via = to_string(other.name);
    opened = open_umad_port(loop, LocalPorts(), other);
  }
  if (!opened) return Failed(first_error);
  connection.transport = *std::move(opened);
  return {};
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
  if (choice.missed) return Failed(*choice.missed);
  Connection connection;
  connection.via = choice.via;
  if (choice.port) {
    IBX_TRY(open_port(loop, *choice.port, choice.others, connection));
  } else {
    IBX_TRY(open_simulation(loop, connection));
  }
  connection.engine = std::make_unique<Engine>(loop, *connection.transport, options);
  return connection;
}

}  // namespace ibx
