#include "acm/client/host_lookup.h"

#include <resolv.h>

#include <algorithm>

#include "acm/settings/settings_file.h"
#include "base/file.h"
#include "base/text.h"

namespace ibx::acm {
namespace {

// What follows the name that `bytes` begins with; nothing if that is malformed.
Bytes after_dns_name(Bytes bytes) {
  const int size = dn_skipname(bytes.data(), bytes.data() + bytes.size());
  return size < 0 ? Bytes() : bytes.subspan(size);
}

}  // namespace

std::optional<Address> find_in_etc_hosts(std::string_view text, std::string_view name) {
  const std::string wanted = to_lower(name);
  std::optional<Address> best;
  Warnings unused;
  std::ignore = for_each_setting(text, "", unused, [&](Words words) -> Result<> {
    const bool has_name =
        std::any_of(words.begin() + 1, words.end(), [&](std::string_view word) { return to_lower(word) == wanted; });
    const auto ip = has_name ? Address::from_ip(words[0]) : std::nullopt;
    if (ip && (!best || ip->type < best->type)) best = ip;
    return {};
  });
  return best;
}

// RFC 1035, section 4.1
std::optional<Address> address_in_dns_reply(Bytes reply) {
  if (reply.size() < NS_HFIXEDSZ) return std::nullopt;
  Bytes rest = reply.subspan(NS_HFIXEDSZ);
  for (uint64_t questions = read_bits(reply, 32, 16); questions > 0; --questions) {
    rest = after_dns_name(rest);
    if (rest.size() < NS_QFIXEDSZ) return std::nullopt;
    rest = rest.subspan(NS_QFIXEDSZ);
  }
  for (uint64_t answers = read_bits(reply, 48, 16); answers > 0; --answers) {
    rest = after_dns_name(rest);
    if (rest.size() < NS_RRFIXEDSZ) break;
    const uint64_t type = read_bits(rest, 0, 16);
    const size_t size = read_bits(rest, 64, 16);
    rest = rest.subspan(NS_RRFIXEDSZ);
    if (size > rest.size()) break;
    if (type == ns_t_a || type == ns_t_aaaa) {
      return Address::from(type == ns_t_a ? EntryType::ipv4 : EntryType::ipv6, rest.first(size));
    }
    rest = rest.subspan(size);
  }
  return std::nullopt;
}

std::optional<Address> look_up_host(std::string_view name) {
  if (const auto ip = Address::from_ip(name)) return ip;
  if (const auto ip = find_in_etc_hosts(read_file("/etc/hosts", 64 * mebibyte).value_or(""), name)) return ip;
  for (const int type : {ns_t_a, ns_t_aaaa}) {
    std::array<uint8_t, 4096> reply{};
    const int size = res_search(std::string(name).c_str(), ns_c_in, type, reply.data(), reply.size());
    const auto ip = address_in_dns_reply(Bytes(reply).first(std::clamp<int>(size, 0, reply.size())));
    if (ip) return ip;
  }
  return std::nullopt;
}

}  // namespace ibx::acm
