// libibverbs can find the MAC address of a peer on Ethernet. acmd opens only InfiniBand ports, so that never runs.
// Linking it for real would add libnl-route, whose constructors would run in every applet, and glibc's name lookups,
// which a static program cannot use. These names stand in for both.
#include <stdlib.h>

static void only_for_ethernet(void) { abort(); }

#define NEVER_CALLED(name) void name(void) __attribute__((alias("only_for_ethernet")))

NEVER_CALLED(rtnl_link_alloc_cache);
NEVER_CALLED(rtnl_link_get);
NEVER_CALLED(rtnl_link_get_addr);
NEVER_CALLED(rtnl_link_is_vlan);
NEVER_CALLED(rtnl_link_put);
NEVER_CALLED(rtnl_link_vlan_get_id);
NEVER_CALLED(rtnl_neigh_alloc);
NEVER_CALLED(rtnl_neigh_alloc_cache);
NEVER_CALLED(rtnl_neigh_get);
NEVER_CALLED(rtnl_neigh_get_lladdr);
NEVER_CALLED(rtnl_neigh_put);
NEVER_CALLED(rtnl_neigh_set_dst);
NEVER_CALLED(rtnl_neigh_set_ifindex);
NEVER_CALLED(rtnl_route_alloc_cache);
NEVER_CALLED(rtnl_route_get_pref_src);
NEVER_CALLED(rtnl_route_get_type);
NEVER_CALLED(rtnl_route_nexthop_n);
NEVER_CALLED(rtnl_route_nh_get_gateway);
NEVER_CALLED(rtnl_route_nh_get_ifindex);

// libnl's own calls arrive here by the linker's --wrap.
NEVER_CALLED(__wrap_getaddrinfo);
NEVER_CALLED(__wrap_getprotobyname);
NEVER_CALLED(__wrap_getprotobynumber);
