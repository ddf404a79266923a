// Ports that are not Active, too few or too slow, or whose partitions or IPoIB are not as they should be.
#include <algorithm>

#include "base/share.h"
#include "base/text.h"
#include "host/rules.h"
#include "wire/pkey.h"

namespace ibx::host {
namespace {

struct ExpectedRate {
  LinkRate rate;
  std::string source;  // completes "where ... 4xHDR"
};

// The fastest of its like, or else what it has had. No adapter is built to run on one lane.
std::optional<ExpectedRate> usual_rate(const Evidence& evidence, const Adapter& adapter, const HostPort& port) {
  ExpectedRate best{port.rate};
  for (const ActivePort& other : evidence.active) {
    // Another subnet, such as that of the storage, may have older switches, but no fewer lanes.
    const bool is_comparable = other.port->shares_subnet_with(port) || other.port->rate.lanes > port.rate.lanes;
    if (other.adapter->is_like(adapter) && is_comparable &&
        other.port->rate.nominal_mbps() > best.rate.nominal_mbps()) {
      best = {other.port->rate, fmt::format("{} runs at", to_string(other.port->name))};
    }
  }
  const KnownPort* known = evidence.past.find(port.name);
  if (known != nullptr && known->best_rate.nominal_mbps() > best.rate.nominal_mbps())
    best = {known->best_rate, "it has run at"};
  if (!best.source.empty()) return best;
  if (port.rate.lanes == 1 && !port.has_planes) return ExpectedRate{{4, port.rate.speed}, "a whole link has"};
  return std::nullopt;
}

std::optional<ExpectedRate> unmet_rate(const Evidence& evidence, const Adapter& adapter, const HostPort& port) {
  auto usual = usual_rate(evidence, adapter, port);
  const auto& floor = evidence.expected.rate;
  if (!floor) return usual;
  const LinkRate asked = floor->asked_of(port.rate);
  if (port.rate.falls_short_of(asked)) return ExpectedRate{asked, "--expect asks for"};
  return floor->leaves_width_open() && usual && port.rate.lanes < usual->rate.lanes ? usual : std::nullopt;
}

std::string pkeys_text(const std::set<uint16_t>& pkeys) {
  std::vector<std::string> texts;
  for (const uint16_t pkey : pkeys) texts.push_back(fmt::format("{:#06x}", pkey));
  return texts.empty() ? "none" : some_of(texts);
}

// A subnet manager makes its own port a full member of the default partition, even where no other port is.
bool have_same_partitions(const HostPort& a, const HostPort& b) {
  const bool has_manager = a.lid == a.sm_lid || b.lid == b.sm_lid;
  const auto compared = [has_manager](std::set<uint16_t> pkeys) {
    if (has_manager && pkeys.erase(default_partition | full_member_bit) != 0) pkeys.insert(default_partition);
    return pkeys;
  };
  return compared(*a.partitions) == compared(*b.partitions);
}

// Many hosts never enable IPoIB, or only on their storage ports.
bool should_have_ipoib(const Evidence& evidence, const Adapter& adapter, const HostPort& port) {
  size_t with = 0, without = 0;
  for (const ActivePort& other : evidence.active) {
    if (other.adapter->is_like(adapter)) ++(other.port->has_ipoib_up() ? with : without);
  }
  const KnownPort* known = evidence.past.find(port.name);
  return with > without || (known != nullptr && known->had_ipoib);
}

}  // namespace

void check_port_states(const Evidence& evidence, check::Findings& findings) {
  for (const Adapter& adapter : evidence.inventory.adapters) {
    for (const HostPort& port : adapter.ports) {
      if (port.active() || evidence.is_spare(port)) continue;
      if (port.link_up()) {
        findings.add(at_port(check::Kind::inactive_link, port,
                             fmt::format("it has a link, but is in {}", to_string(port.state)),
                             "see that a subnet manager runs on this fabric, and read its log"));
        continue;
      }
      findings.add(at_port(check::Kind::missing_link, port,
                           fmt::format("it is Down ({}), and has been up", to_string(port.physical_state)),
                           port.has_been_up ? "reseat the cable, and see that the switch's port is enabled"
                                            : "reseat the cable; if it was taken out, run 'ibx host --forget'"));
    }
  }
}

// Ports that have a finding of their own, or could not be read, are not counted as lacking.
void check_port_count(const Evidence& evidence, check::Findings& findings) {
  const Inventory& inventory = evidence.inventory;
  size_t accounted_for = inventory.unread_ports;
  std::vector<std::string> spare;
  for (const Adapter& adapter : inventory.adapters) {
    for (const HostPort& port : adapter.ports) {
      if (evidence.is_spare(port)) spare.push_back(to_string(port.name));
    }
    accounted_for += adapter.ports.size();
  }
  accounted_for -= spare.size();
  for (const KnownAdapter& known : evidence.past.adapters)
    accounted_for += evidence.is_missing(known) ? known.ports.size() : 0;
  const auto& asked = evidence.expected.ports;
  if (accounted_for >= asked.value_or(1)) return;
  if (!asked && spare.empty()) {
    if (!inventory.without_driver.empty()) return;
    return findings.unchecked(check::Topic::adapters,
                              "InfiniBand: there is no adapter; --ports says how many ports this host must have");
  }
  const bool lacks_adapter = accounted_for + spare.size() < asked.value_or(1);
  check::Finding finding{.kind = lacks_adapter ? check::Kind::missing_adapter : check::Kind::missing_link,
                         .places = {check::AtHost{inventory.host_name}},
                         .problem = asked ? fmt::format("{}, where --ports asks for {}",
                                                        count_of(evidence.active.size(), "Active port"), *asked)
                                          : "no port is Active",
                         .advice = lacks_adapter ? "look for the adapters in lspci and dmesg"
                                                 : "see that the ports are cabled, and their switches run",
                         .weight = 0};
  if (!spare.empty()) finding.details = {"not up since the boot: " + some_of(spare)};
  findings.add(std::move(finding));
}

void check_port_rates(const Evidence& evidence, check::Findings& findings) {
  for (const auto& [adapter, port] : evidence.active) {
    if (!port->rate.known()) {
      findings.unchecked(check::Topic::rates,
                         fmt::format("the rate of {}: sysfs gives none that is known", to_string(port->name)));
      continue;
    }
    const auto right = unmet_rate(evidence, *adapter, *port);
    if (!right) continue;
    check::Finding finding = at_port(
        port->rate.lanes < right->rate.lanes ? check::Kind::narrow_link : check::Kind::slow_link, *port,
        fmt::format("at {}, where {} {}", to_string(port->rate), right->source, to_string(right->rate)),
        "reseat the cable at both ends, and replace it if this stays; if the rate is meant, give it with --expect");
    finding.rate = port->rate;
    finding.expected_rate = right->rate;
    findings.add(std::move(finding));
  }
}

// Those that differ from most are named. Where there is no majority, any could be the wrong one.
void check_partitions(const Evidence& evidence, check::Findings& findings) {
  std::vector<const HostPort*> ports;
  for (const ActivePort& one : evidence.active) {
    if (one.port->partitions) ports.push_back(one.port);
  }
  for (const HostPort* port : ports) {
    const auto agrees = [port](const HostPort* other) { return have_same_partitions(*port, *other); };
    if (is_most(static_cast<size_t>(std::ranges::count_if(ports, agrees)), ports.size())) continue;
    const HostPort& other = **std::ranges::find_if_not(ports, agrees);
    findings.add(at_port(
        check::Kind::mixed_pkeys, *port,
        fmt::format("its P_Keys are {}, where {} has {}", pkeys_text(*port->partitions), to_string(other.name),
                    pkeys_text(*other.partitions)),
        fmt::format("see which partitions the subnet manager gives the port GUID {}", to_string(port->gid.guid))));
  }
}

void check_ipoib(const Evidence& evidence, check::Findings& findings) {
  for (const auto& [adapter, port] : evidence.active) {
    for (const IpoibInterface& interface : port->interfaces) {
      // A port may carry IP in one partition only. The interface of its first partition then has no carrier.
      if (interface.is_up || (!interface.is_child && port->has_ipoib_up())) continue;
      if (interface.is_enabled) {
        findings.add(at_port(check::Kind::ipoib_down, *port,
                             fmt::format("{} is down, though the port is Active", interface.name),
                             "see that the subnet manager has the partition's broadcast group, at an MTU and rate that "
                             "this port can do"));
      } else if (!interface.is_child && should_have_ipoib(evidence, *adapter, *port)) {
        findings.add(at_port(
            check::Kind::ipoib_down, *port, fmt::format("{} is disabled, though the port is Active", interface.name),
            "enable it, as the host's network configuration should; if this is meant, run 'ibx host --forget'"));
      }
    }
  }
}

}  // namespace ibx::host
