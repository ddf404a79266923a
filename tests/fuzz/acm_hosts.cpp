// Everything that maps or lists hosts: the hosts file, /etc/hosts, a DNS reply and a list with ranges.
#include "acm/client/host_list.h"
#include "acm/client/host_lookup.h"
#include "acm/settings/address_files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Warnings warnings;
  std::ignore = parse_hosts_file(text, "fuzz", warnings);
  std::ignore = find_in_etc_hosts(text, "node1");
  std::ignore = address_in_dns_reply({data, size});
  std::ignore = expand_host_list(text.substr(0, 64));
  return 0;
}
