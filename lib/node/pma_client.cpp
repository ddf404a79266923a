#include "node/pma_client.h"

#include "mad/smp.h"
#include "wire/switch_info.h"

namespace ibx {

Result<PmaClient> PmaClient::open(Engine& engine, const Endpoint& agent, PortNumber port, SmpLocator locate) {
  // What a port sends to its own LID never leaves the adapter.
  if (!is_unicast(agent.lid) || agent.lid != engine.port().lid) IBX_TRY(check_can_route_by_lid(engine.port()));
  PmaClient client(engine, agent);
  client.locate_ = std::move(locate);
  const PmaData data = IBX_TRY(client.read(pma::class_port_info, port));
  client.capabilities_ = PmaCapabilities::of(ClassPortInfo::from(data.bytes));
  return client;
}

template <typename Attribute>
Result<Attribute> PmaClient::ask_by_smp(uint32_t modifier) {
  if (!smp_address_) smp_address_ = locate_ ? IBX_TRY(locate_(*engine_, agent_.lid)) : SmpAddress::by_lid(agent_.lid);
  const MadResult<Attribute> answer = read_attribute<Attribute>(*engine_, *smp_address_, modifier);
  if (answer) return *answer;
  const bool silent = answer.error().kind == MadFailure::Kind::timeout;
  return fail("cannot read {} from LID {}: {}{}", Attribute::attribute_name, raw(agent_.lid), describe(answer.error()),
              silent ? " (its performance agent answers, so the M_Key may be wrong: see -y)" : "");
}

Result<std::vector<PortNumber>> PmaClient::ports_of_node() {
  const NodeInfo node = IBX_TRY(ask_by_smp<NodeInfo>());
  const unsigned last = std::min<unsigned>(node.get(NodeInfo::port_count), all_ports - 1);
  if (last == 0) return fail("LID {} claims to have no ports", raw(agent_.lid));
  bool counts_port0 = false;
  if (node.get(NodeInfo::type) == NodeType::switch_node) {
    counts_port0 = IBX_TRY(ask_by_smp<SwitchInfo>()).get(SwitchInfo::enhanced_port0);
  }
  std::vector<PortNumber> ports;
  for (unsigned port = counts_port0 ? 0 : 1; port <= last; ++port) ports.push_back(static_cast<PortNumber>(port));
  return ports;
}

Result<const PmaAttribute*> PmaClient::layout_of(const PmaAttribute& attribute, PortNumber port) {
  if (&attribute != &pma::extended_speeds || !capabilities_.has(PmaCapabilities::rs_fec_counters)) return &attribute;
  const bool is_switch = IBX_TRY(ask_by_smp<NodeInfo>()).get(NodeInfo::type) == NodeType::switch_node;
  const PortInfo info = IBX_TRY(ask_by_smp<PortInfo>(is_switch ? 0 : port));
  if ((info.get(PortInfo::capability_mask) & port_capability::has_mask2) == 0 ||
      (info.get(PortInfo::capability_mask2) & port_capability::mask2_port_info_extended) == 0) {
    return &attribute;
  }
  const PortInfoExtended extended = IBX_TRY(ask_by_smp<PortInfoExtended>(port));
  return runs_rs_fec(extended) ? &pma::extended_speeds_rs_fec : &attribute;
}

Result<PmaData> PmaClient::read(const PmaAttribute& attribute, PortNumber port) {
  const MadResult<Reply> reply = engine_->call(pma_get(agent_, attribute, port));
  if (!reply) return failed("read", attribute, port, reply.error());
  return pma_data(*reply);
}

Result<PmaData> PmaClient::read_sum(const PmaAttribute& attribute, std::span<const PortNumber> ports) {
  PmaData sum;
  for (const PortNumber port : ports) {
    PmaData next = IBX_TRY(read(attribute, port));
    add_counts(attribute, next, sum);
    sum = next;
  }
  return sum.set(PmaData::port_select, all_ports);
}

Result<> PmaClient::reset(const PmaAttribute& attribute, PortNumber port, std::optional<uint64_t> mask) {
  const PmaData data = reset_data(attribute, port, mask.value_or(full_reset_mask(attribute, capabilities_)));
  // Some agents take an empty mask to mean everything.
  if (reset_mask_in(attribute, data) == 0) return {};
  const MadResult<Reply> reply = engine_->call(pma_set(agent_, attribute, data));
  if (!reply) return failed("reset", attribute, port, reply.error());
  return {};
}

Result<> PmaClient::start_sample(PortNumber port, uint32_t ticks) {
  const PmaData before = IBX_TRY(read(pma::samples_control, port));
  if (before.get(PmaData::control_status) != sample_status::done) {
    return fail("LID {} is still taking the sample with tag {:#06x}", raw(agent_.lid),
                before.get(PmaData::control_tag));
  }
  PmaData control;
  control.set(PmaData::port_select, port).set(PmaData::sample_interval, ticks);
  control.set(PmaData::control_tag, static_cast<uint16_t>(before.get(PmaData::control_tag) + 1));
  for (unsigned index = 0; index < samplable_counters.size(); ++index) {
    PmaField{PmaData::first_sample_select}.write(control, index + 1, index);
  }
  const MadResult<Reply> reply = engine_->call(pma_set(agent_, pma::samples_control, control));
  if (!reply) return failed("set", pma::samples_control, port, reply.error());
  return {};
}

Failed PmaClient::failed(std::string_view verb, const PmaAttribute& attribute, PortNumber port,
                         const MadFailure& failure) const {
  const bool first_contact = &attribute == &pma::class_port_info;
  std::string_view hint;
  if (failure.kind == MadFailure::Kind::timeout) {
    hint = first_contact ? " (no port may have that LID, the node may be down, no SM may have routed it, or it may be "
                           "outside this port's partition)"
                         : " (the agent answers other requests, so it may lack this attribute)";
  } else if ((failure.status & mad_status::invalid_field_mask) == mad_status::bad_value) {
    hint = port == 0 ? " (it may have no port 0: give a port after the address)" : " (it may have no such port)";
  }
  return fail("cannot {} {} of LID {}{}: {}{}", verb, attribute.name, raw(agent_.lid),
              first_contact ? "" : fmt::format(" port {}", port), describe(failure), hint);
}

}  // namespace ibx
