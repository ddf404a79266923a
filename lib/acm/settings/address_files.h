#pragma once

#include <map>
#include <vector>

#include "acm/addresses/address.h"
#include "acm/settings/settings_file.h"
#include "port/local_port.h"

namespace ibx::acm {

// A line of ibacm_addr.cfg: one of this host's addresses, and where it belongs.
struct OwnAddress {
  Address address;
  PortName port;
  std::optional<uint16_t> pkey;  // none: the first in the port's table
};

Result<std::vector<OwnAddress>> parse_address_file(std::string_view text, std::string_view file_name, bool allow_ips,
                                                   Warnings& warnings);

// For a host with no such file: its short name for the first active port, and NAME-N for the Nth port.
std::vector<OwnAddress> default_addresses(std::string_view host_name, std::span<const LocalPort> ports);
// "node1 mlx5_0 1 default"
std::string to_string(const OwnAddress& own);

// An address file that says what default_addresses() does.
inline constexpr std::string_view address_file_heading =
    "# This host's names for acmd (ibacm), one 'name device port pkey' a line.\n"
    "# The P_Key is in hex, or 'default' for the port's first. IPoIB addresses need not be listed.\n";
std::string address_file_lines(std::string_view host_name, std::span<const LocalPort> ports);

// ibacm_hosts.data: the GIDs of other hosts, by folded address.
using Hosts = std::map<Address, Gid>;
Result<Hosts> parse_hosts_file(std::string_view text, std::string_view file_name, Warnings& warnings);

// Up to its first dot.
std::string short_host_name();

}  // namespace ibx::acm
