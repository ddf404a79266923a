// Settings of links that break traffic while every link is up: the MTU, the virtual lanes, and IPoIB's group.
#include <algorithm>
#include <map>

#include "base/share.h"
#include "check/evidence/subnet_state.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/analysis/memberships.h"
#include "model/tiers.h"
#include "wire/pkey.h"
#include "wire/sa_path.h"

namespace ibx::check {
namespace {

// Of fewer like links, none can be called the odd one.
constexpr size_t fewest_like_links = 3;
// In PortInfo, both settings have the codes 1 to 5. A file that lacks them has 0.
constexpr uint8_t highest_setting_code = 5;

std::string mtu_text(uint8_t code) { return fmt::format("an MTU of {}", 128U << code); }
std::string lanes_text(uint8_t code) {
  return code == 1 ? "1 VL" : fmt::format("{} VLs", std::min(15U, 1U << (code - 1)));
}

struct LinkSetting {
  Kind kind;
  const PortInfo::Field<uint8_t>& field;
  std::string (*text)(uint8_t code);
  std::string_view harm, advice;
};

constexpr std::array link_settings{
    LinkSetting{Kind::mtu_mismatch, PortInfo::neighbor_mtu, mtu_text, "larger packets cannot cross it",
                "compare MtuCap of both ends in 'ibx smpquery portinfo', and have the subnet manager sweep again"},
    LinkSetting{Kind::vl_mismatch, PortInfo::operational_vls, lanes_text,
                "packets on the further lanes cannot cross it",
                "compare VLCap of both ends in 'ibx smpquery portinfo' and the subnet manager's max_op_vls, and have "
                "it sweep again"},
};

uint8_t setting_at(const Graph& graph, PortRef port, const PortInfo::Field<uint8_t>& field) {
  const std::optional<PortInfo>& info = graph.port(port).info;
  return info && info->get(field) <= highest_setting_code ? info->get(field) : 0;
}

void check_setting(const Evidence& evidence, const LinkSetting& setting, Findings& findings) {
  const Graph& graph = evidence.graph;
  const auto report = [&](PortRef port, const std::string& what) {
    Finding finding = at_cable(evidence, setting.kind, port, fmt::format("{}, so {}", what, setting.harm),
                               std::string(setting.advice));
    finding.cause = cause_named(what);
    findings.add(std::move(finding));
  };
  // Links are alike if they join the same models in the same tiers.
  using Side = std::pair<unsigned, uint16_t>;
  const auto side_of = [&](PortRef end) {
    return Side(evidence.tiers[end.node], graph.node(end.node).info.get(NodeInfo::device_id));
  };
  std::map<std::pair<Side, Side>, std::array<std::vector<PortRef>, highest_setting_code + 1>> alike;
  for (const Cable& cable : evidence.cables.all()) {
    if (cable.is_internal || state_of(graph, cable) != PortState::active) continue;
    const auto differs = [&](const Link& plane) {
      const uint8_t a = setting_at(graph, plane.a, setting.field), b = setting_at(graph, plane.b, setting.field);
      return a != b && a != 0 && b != 0;
    };
    const auto odd = std::ranges::find_if(cable.planes, differs);
    const Link& link = odd != cable.planes.end() ? *odd : cable.planes.front();
    const uint8_t a = setting_at(graph, link.a, setting.field), b = setting_at(graph, link.b, setting.field);
    const uint8_t low = std::min(a, b), high = std::max(a, b);
    if (odd != cable.planes.end()) {
      report(link.a, fmt::format("one end has {} and the other {}", setting.text(high), setting.text(low)));
    } else if (high != 0) {
      const Side near = side_of(link.a), far = side_of(link.b);
      alike[{std::min(near, far), std::max(near, far)}][high].push_back(link.a);
    }
  }
  for (const auto& [sides, by_code] : alike) {
    size_t all = 0;
    for (const std::vector<PortRef>& links : by_code) all += links.size();
    const auto* most = std::ranges::max_element(by_code, {}, [](const auto& links) { return links.size(); });
    if (all < fewest_like_links || !is_most(most->size(), all)) continue;
    const auto usual = static_cast<uint8_t>(most - by_code.begin());
    for (uint8_t code = 1; code < usual; ++code) {
      for (const PortRef port : by_code[code]) {
        report(port, fmt::format("it has {} where like links have {}", setting.text(code), setting.text(usual)));
      }
    }
  }
}

// As OpenSM judges a join. Empty if the port may.
std::string why_cannot_join(const Graph& graph, PortRef port, const BroadcastGroup& group) {
  const uint8_t mtu = setting_at(graph, port, PortInfo::neighbor_mtu);
  if (mtu != 0 && mtu < group.mtu && group.mtu <= highest_setting_code) {
    return fmt::format("the group has {}, and the port {}", mtu_text(group.mtu), mtu_text(mtu));
  }
  const LinkRate rate = graph.node(port.node).summed_rate(port.port);
  if (!rate.known() || rate.nominal_mbps() >= sa_rate_in_mbps(group.rate)) return {};
  return fmt::format("the group needs {:g} Gb/s, and the port has {:g}", sa_rate_in_mbps(group.rate) / 1000.0,
                     rate.nominal_mbps() / 1000.0);
}

// The subnet manager puts every port in the default partition.
bool is_member_of(const Snapshot& snapshot, PortRef port, uint16_t partition) {
  const PKeyTable* table = snapshot.partitions ? snapshot.partitions->find(port) : nullptr;
  return table != nullptr ? std::ranges::count(table->pkeys, partition, partition_of) != 0
                          : partition == default_partition;
}

}  // namespace

void check_link_settings(const Evidence& evidence, Findings& findings) {
  for (const LinkSetting& setting : link_settings) check_setting(evidence, setting, findings);
}

void check_ipoib_groups(const Evidence& evidence, Findings& findings) {
  const Snapshot& snapshot = evidence.snapshot;
  if (!snapshot.groups) return;
  for (const Failure& failure : snapshot.groups->failures) {
    findings.unchecked(Topic::partitions, "whether ports can join IPoIB's group: " + failure.reason);
  }

  for (const PortRef port : evidence.graph.end_ports()) {
    const Cable* cable = evidence.cables.at(port);
    if (!is_host_adapter(evidence.graph.node(port.node)) || cable == nullptr) continue;
    if (state_of(evidence.graph, *cable) != PortState::active) continue;
    for (const BroadcastGroup& group : snapshot.groups->all) {
      const std::string why = why_cannot_join(evidence.graph, port, group);
      if (why.empty() || !is_member_of(snapshot, port, group.partition)) continue;
      Finding finding = at_cable(
          evidence, Kind::cannot_join_ipoib, port,
          fmt::format("IPoIB cannot start in partition {}: {}", partition_name(group.partition), why),
          "mend the link, or lower that partition's mtu= or rate= in partitions.conf and restart the subnet manager");
      finding.cause = cause_named(finding.problem);
      findings.add(std::move(finding));
      break;
    }
  }
}

}  // namespace ibx::check
