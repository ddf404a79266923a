#include "formats/snapshot/snapshot_part.h"

namespace ibx::snapshot_format {
namespace {

void put_security(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.security) return;
  out.put_count(snapshot.security->keys.size());
  for (const PortKeyState& key : snapshot.security->keys) {
    out.put_port(key.port);
    out.put(raw(key.state));
  }
  put_pkey_tables(out, snapshot.security->switch_tables);
  out.put_failures(snapshot.security->failures);
}

void get_security(PartReader& in, Snapshot& snapshot) {
  Security& security = snapshot.security.emplace();
  for (size_t count = in.get_count(sizeof(PortKeyState)); count > 0 && in.ok(); --count) {
    const PortKeyState key{in.get_port(snapshot.graph()), KeyState{in.get<uint8_t>()}};
    in.require(security.keys.empty() || security.keys.back().port < key.port, "the ports are out of order");
    in.require(key.state <= KeyState::hidden, "a key is in no known state");
    security.keys.push_back(key);
  }
  security.switch_tables = get_pkey_tables(in, snapshot.graph());
  security.failures = in.get_failures(snapshot.graph(), Failure::Step::security);
}

}  // namespace

const StoredPart security_part{"security", [](const Parts& parts) { return parts.security; }, put_security,
                               get_security};

}  // namespace ibx::snapshot_format
