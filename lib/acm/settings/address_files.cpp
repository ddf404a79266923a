#include "acm/settings/address_files.h"

#include <sys/utsname.h>

#include <set>

#include "base/text.h"

namespace ibx::acm {
namespace {

Result<Address> name_or_ip(std::string_view word) {
  if (const auto ip = Address::from_ip(word)) return *ip;
  if (const auto name = Address::from_name(word)) return *name;
  return fail("a name may have at most {} characters", max_name_length);
}

Result<OwnAddress> own_address(Words words, bool allow_ips) {
  if (words.size() != 4) return fail("expected NAME DEVICE PORT PKEY");
  const Address address = IBX_TRY(name_or_ip(words[0]));
  if (address.is_ip() && !allow_ips) return fail("an IP address here needs the option support_ips_in_addr_cfg 1");
  const auto number = parse_number<PortNumber>(words[2], 10);
  if (!number) return fail("'{}' is not a port number", words[2]);

  OwnAddress own{address, {std::string(words[1]), *number}};
  if (to_lower(words[3]) == "default") return own;
  own.pkey = parse_number<uint16_t>(words[3], 16);
  if (!own.pkey || partition_of(*own.pkey) == 0) return fail("'{}' is not a P_Key in hex, or 'default'", words[3]);
  return own;
}

}  // namespace

Result<std::vector<OwnAddress>> parse_address_file(std::string_view text, std::string_view file_name, bool allow_ips,
                                                   Warnings& warnings) {
  std::vector<OwnAddress> addresses;
  std::set<std::string> seen;
  const auto take_line = [&](Words words) -> Result<> {
    OwnAddress own = IBX_TRY(own_address(words, allow_ips));
    if (seen.insert(to_string(own)).second) addresses.push_back(std::move(own));
    return {};
  };
  IBX_TRY(for_each_setting(text, file_name, warnings, take_line));
  return addresses;
}

std::vector<OwnAddress> default_addresses(std::string_view host_name, std::span<const LocalPort> ports) {
  std::vector<OwnAddress> addresses;
  const auto add = [&addresses](std::string_view name, const LocalPort& port) {
    if (const auto address = Address::from_name(name)) addresses.push_back({*address, port.name});
  };
  bool has_plain_name = false;
  unsigned count = 0;
  for (const LocalPort& port : ports) {
    if (!port.is_infiniband) continue;
    if (port.active() && !std::exchange(has_plain_name, true)) add(host_name, port);
    add(fmt::format("{}-{}", host_name, ++count), port);
  }
  return addresses;
}

std::string to_string(const OwnAddress& own) {
  return fmt::format("{} {} {} {}", to_string(own.address), own.port.device, own.port.number,
                     own.pkey ? fmt::format("{:#06x}", *own.pkey) : "default");
}

std::string address_file_lines(std::string_view host_name, std::span<const LocalPort> ports) {
  std::string lines;
  for (const OwnAddress& own : default_addresses(host_name, ports)) lines += to_string(own) + "\n";
  return lines;
}

Result<Hosts> parse_hosts_file(std::string_view text, std::string_view file_name, Warnings& warnings) {
  Hosts hosts;
  const auto take_line = [&hosts](Words words) -> Result<> {
    if (words.size() != 2) return fail("expected a name or IP address, then a GID");
    const Address address = IBX_TRY(name_or_ip(words[0]));
    const auto gid = parse_gid(words[1]);
    if (!gid || gid->guid == Guid{}) return fail("'{}' is not a GID such as fe80::2:c903:0:11", words[1]);
    const Gid& listed = hosts.emplace(address.folded(), *gid).first->second;
    if (listed != *gid) return fail("{} already has the GID {}", words[0], to_string(listed));
    return {};
  };
  IBX_TRY(for_each_setting(text, file_name, warnings, take_line));
  return hosts;
}

std::string short_host_name() {
  utsname system{};
  uname(&system);
  return std::string(split(system.nodename, '.').front());
}

}  // namespace ibx::acm
