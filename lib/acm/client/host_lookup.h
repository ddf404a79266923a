#pragma once

#include "acm/addresses/address.h"

// Host names to IP addresses. getaddrinfo cannot be linked statically, so this asks /etc/hosts and then DNS.
namespace ibx::acm {

// An IP address is given back as it is. IPv4 is preferred.
std::optional<Address> look_up_host(std::string_view name);

std::optional<Address> find_in_etc_hosts(std::string_view text, std::string_view name);
// The first address among the answers.
std::optional<Address> address_in_dns_reply(Bytes reply);

}  // namespace ibx::acm
