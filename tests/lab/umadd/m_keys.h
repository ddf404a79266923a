#pragma once

#include <fstream>
#include <unordered_map>

#include "port.h"

namespace umadd {

// The M_Keys that ibsim forgets (IBA 14.2.4). Each violation is counted in PortInfo, and is a line in the log.
class MKeys {
 public:
  explicit MKeys(const std::string& log) : log_(log) {}

  // Gives the ports of a guid2mkey file their keys, as a subnet manager with a key for each port would.
  void load(const std::string& path, int level);

  // Until some port is given a key or a level, no SMP needs to be looked at.
  bool concern(const Mad& request) const;
  // False if the port drops it. A Set of PortInfo may change the key.
  bool admit(const Target& target, const Mad& request);
  // Puts into a PortInfo what the port would show to this request.
  void show(const Target& target, const Mad& request, Mad& reply) const;

 private:
  struct Lock {
    uint64_t key = 0;
    unsigned level = 0;
    uint64_t lease = 0, violations = 0;
  };

  std::unordered_map<uint64_t, Lock> locks_;  // by port GUID
  std::ofstream log_;
};

}  // namespace umadd
