// For the audit: who could reconfigure ports or take the subnet over, and who has tried.
#include <algorithm>

#include "base/text.h"
#include "check/evidence/allowed_managers.h"
#include "check/rules.h"
#include "check/rules/wording.h"

namespace ibx::check {
namespace {

// At lower levels a port answers Gets that lack its M_Key.
constexpr uint8_t level_that_ignores_gets = 2;

void add_key_finding(const Evidence& evidence, const PortKeyState& key, Findings& findings) {
  const uint8_t level =
      evidence.graph.node(key.port.node).addressing_info(key.port.port).get(PortInfo::m_key_protection);
  const auto add = [&](Kind kind, std::string problem, std::string_view harm, std::string_view advice, uint64_t cause) {
    findings.add(audit_finding(evidence, kind, key.port, std::move(problem), harm, advice, cause));
  };
  if (key.state == KeyState::none) {
    return add(Kind::no_m_key, "no M_Key is set", "disable these ports, and rewrite their LIDs, routes and partitions",
               "set m_key and m_key_protection_level 2 in opensm.conf, and m_key_per_port TRUE if the SM has it", 0);
  }
  if (level < level_that_ignores_gets) {
    add(Kind::weak_m_key, fmt::format("the M_Key has protection level {}", level),
        level == 0 ? "read the key from any of these ports, and then change whatever it protects"
                   : "map the fabric, with its routes and partitions, without the key",
        "set m_key_protection_level 2 in opensm.conf", level);
  }
  if (key.state == KeyState::shared) {
    add(Kind::shared_m_key, "the M_Key is shared with other ports",
        "learn the key on one host, and then reconfigure every port that has it",
        "set m_key_per_port TRUE in opensm.conf, which needs NVIDIA's subnet manager", 0);
  }
}

}  // namespace

void audit_m_keys(const Evidence& evidence, Findings& findings) {
  const std::optional<Security>& security = evidence.snapshot.security;
  if (!security) return findings.unchecked(Topic::keys, "the M_Keys: the file does not say whether they are set");
  std::vector<PortRef> hidden;
  for (const PortKeyState& key : security->keys) {
    add_key_finding(evidence, key, findings);
    if (key.state == KeyState::hidden) hidden.push_back(key.port);
  }
  note_failures(evidence, Topic::keys, "all keys and enforced partitions", security->failures, findings);
  if (hidden.empty()) return;
  findings.unchecked(Topic::keys,
                     fmt::format("whether {} have an M_Key, or share one: at level 1 they tell only who gives it "
                                 "(--keys or -y)",
                                 count_of(hidden.size(), "port")),
                     places_at(evidence, hidden));
}

void audit_violations(const Evidence& evidence, Findings& findings) {
  struct Violation {
    const PortInfo::Field<uint16_t>& counter;
    std::string_view key, harm, advice;
  };
  constexpr std::array violations{
      Violation{PortInfo::m_key_violations, "M_Key",
                "be guessing keys; each wrong one starts a lease after which the port may unlock",
                "find the sender in the subnet manager's log (trap 256); a tool that lacks the keys is the usual one"},
      Violation{
          PortInfo::pkey_violations, "P_Key", "be probing a partition that is not theirs",
          "find the sender in the subnet manager's log (trap 257), and compare partitions.conf with what is meant"},
      Violation{PortInfo::qkey_violations, "Q_Key", "be probing the datagram services of these ports",
                "find the sender in the subnet manager's log (trap 258), and compare its Q_Key with partitions.conf"},
  };
  for (const PortRef port : evidence.graph.end_ports()) {
    const PortInfo& info = evidence.graph.node(port.node).addressing_info(port.port);
    for (const Violation& violation : violations) {
      const uint16_t count = info.get(violation.counter);
      if (count == 0) continue;
      Finding finding = audit_finding(evidence, Kind::key_violations, port,
                                      fmt::format("packets with a wrong {} were dropped", violation.key),
                                      violation.harm, violation.advice, violation.counter.offset);
      finding.details.push_back(fmt::format("{} at {}", count, to_string(finding.places.front())));
      findings.add(std::move(finding));
    }
  }
}

void audit_managers(const Evidence& evidence, Findings& findings) {
  const std::optional<Managers>& managers = evidence.snapshot.managers;
  if (!managers) return findings.unchecked(Topic::managers, "the subnet managers: the file does not have them");
  const AllowedManagers allowed(evidence);
  for (const Manager& manager : managers->all) {
    if (allowed.has(manager)) continue;
    if (!manager.port && !manager.info) {
      findings.unchecked(Topic::managers, fmt::format("who runs the subnet manager at LID {}: {}",
                                                      raw(managers->sm_lid), manager.why_unknown));
      continue;
    }
    findings.add({.kind = Kind::foreign_sm,
                  .places = {AtPort{evidence.end_of(manager)}},
                  .problem = fmt::format("it runs a subnet manager{} that --managers does not list",
                                         manager.is_master() ? ", the master," : ""),
                  .details = {attacker_could("use it to reroute, cut off or repartition every host")},
                  .advice = "stop it; in opensm.conf set sm_key, and allowed_sm_guids if the SM has it"});
  }
}

void audit_opensm_config(const Evidence& evidence, Findings& findings) {
  const std::optional<OpensmConfig>& config = evidence.criteria.audit.opensm;
  if (!config) return;
  const auto add = [&](Kind kind, std::string_view problem, std::string_view harm, std::string advice) {
    findings.add({.kind = kind,
                  .subject = {AtFabric()},
                  .problem = fmt::format("{} {}", config->path, problem),
                  .details = {attacker_could(harm)},
                  .advice = std::move(advice)});
  };
  if (config->has_default_sm_key) {
    add(Kind::default_sm_key, "leaves sm_key at a value that everybody knows",
        "start a subnet manager with a higher priority, and be handed the fabric",
        "set sm_key to a random number, the same for all subnet managers");
  }
  if (config->has_default_sa_key) {
    add(Kind::default_sa_key, "leaves sa_key at a value that everybody knows",
        "be trusted by the SA, read M_Keys from it, and change others' services and multicast groups",
        "set sa_key to a random number");
  }
  // Where ports have no key, that is the finding.
  const std::optional<Security>& security = evidence.snapshot.security;
  const bool ports_show_it = security && std::ranges::count(security->keys, KeyState::none, &PortKeyState::state) != 0;
  if (!config->has_m_key && !config->has_m_key_per_port && !ports_show_it) {
    add(Kind::no_m_key, "sets no m_key", "reconfigure any port, once a subnet manager has started with this file",
        "set m_key and m_key_protection_level 2");
  }
  if (!config->has_enhanced_trust) {
    add(Kind::open_sa, "does not turn on the SA's enhanced trust model",
        "list the fabric through the SA, and exhaust its groups, services and subscriptions",
        "set sa_enhanced_trust_model TRUE, which needs NVIDIA's subnet manager");
  }
  if (!config->unenforced_keys.empty()) {
    const std::string settings = join(config->unenforced_keys, ", ");
    add(Kind::no_class_key, "does not enforce the keys of " + settings,
        "use those management classes to read and change the settings of devices", "set to 2: " + settings);
  }
}

}  // namespace ibx::check
