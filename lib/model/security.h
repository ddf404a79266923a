#pragma once

#include "model/partitions.h"

namespace ibx {

// All that is kept of a port's M_Key.
enum class KeyState : uint8_t {
  none,
  own,
  shared,  // another port has the same
  hidden,  // at protection level 1 a port shows 0 to whoever lacks its key, as it does if it has none
};

struct PortKeyState {
  PortRef port;  // an end port
  KeyState state = KeyState::none;
};

// What an audit needs beside the topology, the managers and the partitions.
struct Security {
  std::vector<PortKeyState> keys;  // in order of PortRef; a port that was not read is left out
  // Of the switch ports that face a host and enforce partitions, in order of PortRef.
  std::vector<PKeyTable> switch_tables;
  std::vector<Failure> failures;  // one for each that is left out of those. Or just one, of kind `not_run`
};

}  // namespace ibx
