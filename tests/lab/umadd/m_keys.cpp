#include "m_keys.h"

#include <algorithm>

namespace umadd {
namespace {

// In PortInfo. The level is the top two bits of its byte.
constexpr size_t key_at = at::data, lease_at = at::data + 26, level_at = at::data + 34, violations_at = at::data + 44;

bool is_about_own_port(const Target& target, const Mad& mad) {
  const uint8_t port = mad[at::modifier_low_byte];
  return attribute_of(mad) == port_info && (port == 0 || port == target.own_port);
}

}  // namespace

void MKeys::load(const std::string& path, int level) {
  std::ifstream file(path);
  if (!file) die(path);
  for (uint64_t guid = 0, key = 0; file >> std::hex >> guid >> key;) {
    locks_[guid].key = key;
    locks_[guid].level = static_cast<unsigned>(level);
  }
}

bool MKeys::concern(const Mad& request) const {
  if (!is_smp(request) || (request[at::method] != get && request[at::method] != set)) return false;
  if (!locks_.empty()) return true;
  return request[at::method] == set && attribute_of(request) == port_info &&
         (get_big_endian(&request[key_at], 8) != 0 || request[level_at] >> 6 != 0);
}

bool MKeys::admit(const Target& target, const Mad& request) {
  if (target.node == 0) return true;
  Lock& lock = locks_[target.port_guid];
  const bool is_set = request[at::method] == set;
  if (lock.key != 0 && lock.key != get_big_endian(&request[at::m_key], 8) && (is_set || lock.level >= 2)) {
    ++lock.violations;
    log_ << fmt::format("{:#018x}\n", target.port_guid) << std::flush;
    return false;
  }
  if (is_set && is_about_own_port(target, request)) {
    lock = {get_big_endian(&request[key_at], 8), unsigned{request[level_at]} >> 6,
            get_big_endian(&request[lease_at], 2), get_big_endian(&request[violations_at], 2)};
  }
  return true;
}

void MKeys::show(const Target& target, const Mad& request, Mad& reply) const {
  const auto found = locks_.find(target.port_guid);
  if (found == locks_.end() || !is_about_own_port(target, reply)) return;
  const Lock& lock = found->second;
  const bool hides_key =
      lock.level == 1 && request[at::method] == get && lock.key != get_big_endian(&request[at::m_key], 8);
  put_big_endian(&reply[key_at], 8, hides_key ? 0 : lock.key);
  put_big_endian(&reply[lease_at], 2, lock.lease);
  reply[level_at] = static_cast<uint8_t>((reply[level_at] & 0x3fU) | lock.level << 6);
  put_big_endian(&reply[violations_at], 2, std::min<uint64_t>(lock.violations, 0xffff));
}

}  // namespace umadd
