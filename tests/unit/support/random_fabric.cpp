#include "support/random_fabric.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "base/text.h"
#include "sim/builder.h"

namespace ibx {
namespace {

std::vector<PortRef> free_switch_ports(const Graph& graph) {
  std::vector<PortRef> free;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (PortNumber port = 1; node.is_switch() && port <= node.port_count(); ++port) {
      if (!node.ports[port].peer) free.push_back({index, port});
    }
  }
  return free;
}

LinkRate random_rate(Dice& dice) {
  constexpr std::array<uint8_t, 5> widths{1, 2, 4, 8, 12};
  return {dice.one_of(widths), static_cast<Speed>(dice.between(raw(Speed::sdr), raw(Speed::xdr)))};
}

}  // namespace

void for_each_seed(unsigned usual, const std::function<void(Dice&)>& check) {
  const char* const wanted = std::getenv("IBX_TEST_SEEDS");
  const unsigned seeds = wanted == nullptr ? usual : parse_number<unsigned>(wanted).value_or(usual);
  for (unsigned seed = 1; seed <= seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    check(dice);
  }
}

Graph random_fabric(Dice& dice) {
  sim::Builder builder;
  const auto plug_in = [&](PortRef end) {
    std::vector<PortRef> free = free_switch_ports(builder.graph());
    std::erase(free, end);
    if (!free.empty()) builder.connect(end, dice.one_of(free), random_rate(dice));
  };

  builder.add_switch("s0", dice.between(3, 9));
  for (unsigned number = 1, count = dice.between(1, 10); number < count; ++number) {
    const PortRef parent = dice.one_of(free_switch_ports(builder.graph()));
    const auto ports = static_cast<PortNumber>(dice.between(3, 9));
    const NodeIndex added = builder.add_switch(fmt::format("s{}", number), ports);
    builder.connect(parent, {added, static_cast<PortNumber>(dice.between(1, ports))}, random_rate(dice));
  }
  for (unsigned hosts = dice.between(0, 6); hosts > 0 && !free_switch_ports(builder.graph()).empty(); --hosts) {
    const std::string name = fmt::format("h{}", hosts);
    const NodeIndex added = dice.one_in(4) ? builder.add_router(name) : builder.add_adapter(name, 2);
    plug_in({added, 1});
    if (dice.one_in(2)) plug_in({added, 2});
  }
  for (unsigned cables = dice.between(0, 16); cables > 0 && !free_switch_ports(builder.graph()).empty(); --cables) {
    plug_in(dice.one_of(free_switch_ports(builder.graph())));
  }
  if (dice.one_in(4)) builder.graph().set_origin({0, 0});
  return builder.take();
}

Graph switch_chain(unsigned length) {
  sim::Builder builder;
  for (NodeIndex index = 0; index < length; ++index) {
    builder.add_switch(fmt::format("s{}", index), 4);
    if (index > 0) builder.connect({index - 1, 2}, {index, 1});
  }
  builder.add_host("origin", {0, 3});
  return builder.take();
}

Graph switch_torus(unsigned rows, unsigned columns) {
  sim::Builder builder;
  for (unsigned index = 0; index < rows * columns; ++index) builder.add_switch(fmt::format("s{}", index), 5);
  for (NodeIndex index = 0; index < rows * columns; ++index) {
    builder.connect({index, 2}, {index - index % columns + (index + 1) % columns, 1});
    if (rows > 1) builder.connect({index, 4}, {(index + columns) % (rows * columns), 3});
    builder.add_host(fmt::format("h{}", index), {index, 5});
  }
  return builder.take();
}

}  // namespace ibx
