// For the audit: whether partitions keep tenants apart.
#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "check/evidence/allowed_managers.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/analysis/memberships.h"
#include "model/tiers.h"
#include "wire/pkey.h"

namespace ibx::check {
namespace {

// The machines that tenants may own, each known by its first adapter: not those that manage the fabric.
class TenantMachines {
 public:
  explicit TenantMachines(const Evidence& evidence) : evidence_(evidence) {
    const AllowedManagers allowed(evidence);
    for (const NodeIndex node : allowed.nodes()) managing_.insert(machine_of(node));
    if (!evidence.snapshot.managers) return;
    for (const Manager& manager : evidence.snapshot.managers->all) {
      if (manager.port && allowed.has(manager)) managing_.insert(machine_of(manager.port->node));
    }
  }

  [[nodiscard]] std::optional<NodeIndex> of(PortRef port) const {
    const NodeIndex machine = machine_of(port.node);
    const bool is_tenants = is_host_adapter(evidence_.graph.node(port.node)) && !managing_.contains(machine);
    return is_tenants ? std::optional(machine) : std::nullopt;
  }

 private:
  [[nodiscard]] NodeIndex machine_of(NodeIndex node) const {
    const Host* host = evidence_.hosts.of(node);
    return host != nullptr && !host->is_localhost() && !host->is_several() ? host->adapters.front().port.node : node;
  }

  const Evidence& evidence_;
  std::set<NodeIndex> managing_;
};

void report_default_partition(const Evidence& evidence, const TenantMachines& machines, const Partition& partition,
                              Findings& findings) {
  for (const PortRef port : partition.full) {
    if (!machines.of(port)) continue;
    findings.add(audit_finding(evidence, Kind::open_default_partition, port, "full membership of the default partition",
                               "reach every other host from there, whichever tenant it belongs to",
                               "in partitions.conf, write 'Default=0x7fff: ALL=limited, ALL_SWITCHES=full, SELF=full;'",
                               0));
  }
}

void report_shared_hosts(const Evidence& evidence, const TenantMachines& machines,
                         std::span<const Partition> partitions, Findings& findings) {
  struct Machine {
    std::vector<uint16_t> tenants;
    std::set<PortRef> ports;
  };
  std::map<NodeIndex, Machine> all;
  std::set<std::set<NodeIndex>> seen;
  for (const Partition& partition : partitions) {
    if (partition.number == default_partition) continue;
    // Where most members are limited, they are the clients of a service such as storage, and cannot reach each other.
    std::vector<PortRef> ports = partition.full;
    if (partition.limited.size() <= ports.size())
      ports.insert(ports.end(), partition.limited.begin(), partition.limited.end());
    std::erase_if(ports, [&](PortRef port) { return !machines.of(port); });
    std::set<NodeIndex> members;
    for (const PortRef port : ports) members.insert(machines.of(port).value_or(0));
    // Partitions of the same machines are one tenant's.
    if (!seen.insert(members).second) continue;
    for (const NodeIndex member : members) all[member].tenants.push_back(partition.number);
    for (const PortRef port : ports) all[machines.of(port).value_or(0)].ports.insert(port);
  }

  for (const auto& [first_adapter, machine] : all) {
    if (machine.tenants.size() < 2) continue;
    std::vector<std::string> names(machine.tenants.size());
    std::ranges::transform(machine.tenants, names.begin(), partition_name);
    const uint64_t cause = cause_named(join(names, ","));
    for (const PortRef port : machine.ports) {
      findings.add(audit_finding(evidence, Kind::several_tenants, port,
                                 "its host is in the partitions of several tenants: " + some_of(names),
                                 "reach the hosts of all of them from there, and carry traffic between them",
                                 "in partitions.conf, list a host's port GUIDs under one tenant only", cause));
    }
  }
}

// The P_Keys that a switch port lets in, and that the host's own table does not give it.
Memberships surplus_of(const PKeyTable& at_switch, const PKeyTable& at_host) {
  Memberships surplus = memberships_in(at_switch.pkeys);
  std::erase_if(surplus, [&](uint16_t pkey) {
    return std::ranges::any_of(at_host.pkeys,
                               [pkey](uint16_t own) { return own == pkey || own == (pkey | full_member_bit); });
  });
  return surplus;
}

}  // namespace

void audit_partitions(const Evidence& evidence, Findings& findings) {
  const std::optional<Partitions>& read = evidence.snapshot.partitions;
  if (!read) return findings.unchecked(Topic::partitions, "the partitions: the file does not have them");
  note_failures(evidence, Topic::partitions, "all partitions", read->failures, findings);
  const TenantMachines machines(evidence);
  const std::vector<Partition> partitions = list_partitions(*read);
  if (!partitions.empty() && partitions.back().number == default_partition) {
    report_default_partition(evidence, machines, partitions.back(), findings);
  }
  report_shared_hosts(evidence, machines, partitions, findings);
}

void audit_enforcement(const Evidence& evidence, Findings& findings) {
  const Snapshot& snapshot = evidence.snapshot;
  const Graph& graph = evidence.graph;
  if (snapshot.topology.is_dump() && snapshot.topology.source != Source::ibdiagnet) {
    return findings.unchecked(Topic::partitions, "whether switches enforce partitions: the file does not say");
  }
  constexpr std::string_view harm = "send into any partition from a host whose own P_Key table they have changed";
  for (const PortRef port : ports_facing_hosts(graph)) {
    // The subnet manager has yet to set up any other.
    if (!graph.port(port).is_active() || enforces_partitions(graph, port)) continue;
    const bool is_able = graph.node(port.node).switch_info.get(SwitchInfo::partition_capacity) != 0;
    findings.add(
        audit_finding(evidence, Kind::unenforced_partitions, port,
                      is_able ? "partitions are not enforced towards the host"
                              : "the switch does not offer to enforce partitions towards the host",
                      harm, is_able ? "set part_enforce both in opensm.conf" : "give tenants ports of other switches",
                      is_able ? 0 : 1));
  }
  if (!snapshot.security || !snapshot.partitions) return;
  for (const PKeyTable& table : snapshot.security->switch_tables) {
    const std::optional<PortRef> peer = graph.port(table.port).peer;
    const PKeyTable* own = peer ? snapshot.partitions->find(graph.end_port(*peer)) : nullptr;
    const Memberships surplus = own != nullptr ? surplus_of(table, *own) : Memberships();
    if (surplus.empty()) continue;
    Finding finding = audit_finding(evidence, Kind::unenforced_partitions, table.port,
                                    "it lets in P_Keys that its host has not been given",
                                    "send into those partitions from a host whose own P_Key table they have changed",
                                    "have the subnet manager sweep again, with part_enforce both in opensm.conf", 2);
    finding.details.push_back("it lets in " + memberships_text(surplus));
    findings.add(std::move(finding));
  }
}

}  // namespace ibx::check
