#include "sim/fat_tree.h"

#include <fmt/format.h>

namespace ibx::sim {

Graph fat_tree(unsigned radix, Guid first_guid) {
  const unsigned half = radix / 2;
  Builder builder(first_guid);
  for (unsigned host = 0; host < radix * half * half; ++host)
    builder.add_adapter(fmt::format("node{:05} mlx5_0", host));

  // A switch is made when it is first cabled, which fixes its GUID.
  std::unordered_map<std::string, NodeIndex> switches;
  const auto port_of = [&](std::string_view level, unsigned group, unsigned member, unsigned port) {
    const auto [place, is_new] = switches.try_emplace(fmt::format("{}{}-{}", level, group, member));
    if (is_new) place->second = builder.add_switch(place->first, static_cast<PortNumber>(radix));
    return PortRef{place->second, static_cast<PortNumber>(port)};
  };

  for (unsigned pod = 0; pod < radix; ++pod) {
    for (unsigned i = 0; i < half; ++i) {
      for (unsigned j = 0; j < half; ++j) {
        builder.connect({(pod * half + i) * half + j, 1}, port_of("leaf", pod, i, j + 1));
        const PortRef leaf_uplink = port_of("leaf", pod, i, half + j + 1);
        builder.connect(leaf_uplink, port_of("agg", pod, j, i + 1));
        const PortRef aggregation_uplink = port_of("agg", pod, i, half + j + 1);
        builder.connect(aggregation_uplink, port_of("core", i, j, pod + 1));
      }
    }
  }
  return builder.take();
}

}  // namespace ibx::sim
