#include "support/sick_fabric.h"

#include "collect/sa_topology.h"
#include "sim/builder.h"
#include "sim/performance_agent.h"

namespace ibx {
namespace {

std::string plant_fault(sim::Fabric& fabric, Dice& dice) {
  const Graph& graph = fabric.graph();
  const Link link = dice.one_of(graph.links());
  const PortRef at = dice.one_in(2) ? link.a : link.b;
  const std::string place = fmt::format(" at {} port {}; ", graph.node(at.node).description.text(), at.port);
  const auto any_lid = static_cast<Lid>(dice.between(1, raw(fabric.highest_lid())));
  if (link.a.node == graph.origin().node || link.b.node == graph.origin().node) return "";
  switch (dice.between(0, 9)) {
    case 0:
      fabric.silence(at.node);
      return "silence" + place;
    case 1:
      fabric.silence(at.node, {.mad_class = MadClass::performance});
      return "no counters" + place;
    case 2:
      fabric.unlink(at);
      return "pulled cable" + place;
    case 3:
      fabric.hold_in_init(at);
      return "Init" + place;
    case 4:
      for (const PortRef end : {link.a, link.b}) fabric.edit_info(end).set(PortInfo::width_active, 1);
      return "one lane" + place;
    case 5:
      fabric.agent<sim::PerformanceAgent>()->set(at, Counter::symbol_errors, 60000);
      return "errors" + place;
    case 6:
      fabric.routing().set_exit(at.node, any_lid, dice.one_in(2) ? no_route : at.port);
      return "table entry" + place;
    case 7:
      fabric.set_lid(fabric.end_port(at), static_cast<Lid>(raw(fabric.highest_lid()) + 1));
      return "new LID" + place;
    case 8:
      fabric.edit_node(at.node).description = NodeDescription::from(bytes_of(fmt::format("renamed{}", at.node)));
      return "new name" + place;
    default:
      if (const auto master = fabric.master_sm()) fabric.stop_sm(*master);
      return "no SM; ";
  }
}

}  // namespace

Graph random_cluster(Dice& dice) {
  sim::Builder builder;
  const unsigned leaves = dice.between(3, 5), spines = dice.between(1, 3), rails = dice.between(1, 3);
  const unsigned hosts = dice.between(4, 8);
  std::vector<PortNumber> last_used(leaves, static_cast<PortNumber>(spines));
  for (unsigned leaf = 0; leaf < leaves; ++leaf) builder.add_switch(fmt::format("leaf{}", leaf), 14);
  for (unsigned spine = 0; spine < spines; ++spine) {
    const NodeIndex added = builder.add_switch(fmt::format("spine{}", spine), 6);
    for (NodeIndex leaf = 0; leaf < leaves; ++leaf) {
      builder.connect({leaf, static_cast<PortNumber>(spine + 1)}, {added, static_cast<PortNumber>(leaf + 1)});
    }
  }
  for (unsigned adapter = 0; adapter < hosts * rails; ++adapter) {
    const NodeIndex leaf = adapter % leaves;
    builder.add_host(fmt::format("gpu{} mlx5_{}", adapter / rails, adapter % rails), {leaf, ++last_used[leaf]});
  }
  return builder.take();
}

void keep_sa_tables(SimBench& bench) {
  constexpr size_t common_header = 24;  // which has the transaction's id
  const auto kept = std::make_shared<std::map<uint16_t, sim::Message>>();
  bench.fabric.faults().tamper = [kept](const sim::Delivery& request, sim::Message& reply) {
    if (request.mad.get(Mad::mad_class) != MadClass::sa || request.mad.get(Mad::method) != Method::get_table)
      return true;
    // The ports' table is asked for with an option; any other filter is for one node.
    if (request.mad.get(sa_mad::component_mask) != 0 && request.mad.get(Mad::attribute) != PortInfoRecord::id)
      return true;
    sim::Message old = kept->try_emplace(request.mad.get(Mad::attribute), reply).first->second;
    std::copy_n(reply.begin(), common_header, old.begin());
    reply = std::move(old);
    return true;
  };
  find_topology(bench.engine, {.source = Source::subnet_administrator});
}

std::string plant_faults(SimBench& bench, Dice& dice) {
  std::string planted;
  if (dice.one_in(2)) {
    keep_sa_tables(bench);
    planted = "an old SA; ";
  }
  if (dice.one_in(3)) {
    bench.fabric.routing().freeze();
    planted += "old tables; ";
  }
  for (unsigned count = dice.between(0, 3); count > 0; --count) planted += plant_fault(bench.fabric, dice);
  return planted;
}

}  // namespace ibx
