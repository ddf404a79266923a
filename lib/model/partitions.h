#pragma once

#include <algorithm>

#include "model/failure.h"

namespace ibx {

struct PKeyTable {
  PortRef port;                 // an end port
  std::vector<uint16_t> pkeys;  // by index, without the zeros at the end
};

// The P_Key tables of a fabric's end ports.
struct Partitions {
  std::vector<PKeyTable> tables;  // in order of PortRef; one that was not read whole is left out
  // In the same order, one for each that is left out. Or just one, of kind `not_run`.
  std::vector<Failure> failures;

  // Null where it is unknown.
  [[nodiscard]] const PKeyTable* find(PortRef end) const {
    const auto found = std::ranges::lower_bound(tables, end, {}, &PKeyTable::port);
    return found != tables.end() && found->port == end ? &*found : nullptr;
  }
};

}  // namespace ibx
