#include "port/local_port.h"

#include <algorithm>

#include "wire/pkey.h"

namespace ibx {

std::string to_string(const PortName& name) { return fmt::format("{}:{}", name.device, name.number); }

std::optional<uint16_t> LocalPort::pkey_index(uint16_t pkey) const {
  const uint16_t partition = partition_of(pkey);
  if (partition == 0 && chosen_pkey_index) return chosen_pkey_index;
  const uint16_t wanted = partition != 0 ? partition : default_partition;
  for (const uint16_t entry : {static_cast<uint16_t>(wanted | full_member_bit), wanted}) {
    const auto found = std::find(pkeys.begin(), pkeys.end(), entry);
    if (found != pkeys.end()) return static_cast<uint16_t>(found - pkeys.begin());
  }
  return partition == 0 ? std::optional<uint16_t>(0) : std::nullopt;
}

Result<> LocalPort::check_pkey_index(uint16_t index) const {
  if (index < pkeys.size() && partition_of(pkeys[index]) != 0) return {};
  return fail("{} has no P_Key at index {}", to_string(name), index);
}

}  // namespace ibx
