#include "applets/saquery/record_types.h"

#include "base/text.h"
#include "wire/sa_events.h"
#include "wire/sa_path.h"
#include "wire/sa_records.h"
#include "wire/sa_tables.h"

namespace ibx::applets::saquery {
namespace {

template <typename R>
constexpr RecordType type_of(std::string_view alias, TextPrinter* print, std::string_view synopsis = {},
                             RecordType::Operand first = {}, RecordType::Operand second = {}) {
  return {R::attribute_name, alias, R::id, R::size, R::components, print, synopsis, {first, second}};
}

using Cpi = ClassPortInfo;
constexpr auto class_port_info_fields = in_wire_order(
    Cpi::base_version, Cpi::class_version, Cpi::capability_mask, Cpi::capability_mask2, Cpi::response_time,
    Cpi::redirect_gid, Cpi::redirect_traffic_class, Cpi::redirect_sl, Cpi::redirect_flow_label, Cpi::redirect_lid,
    Cpi::redirect_pkey, Cpi::redirect_qp, Cpi::redirect_qkey, Cpi::trap_gid, Cpi::trap_traffic_class, Cpi::trap_sl,
    Cpi::trap_flow_label, Cpi::trap_lid, Cpi::trap_pkey, Cpi::trap_hop_limit, Cpi::trap_qp, Cpi::trap_qkey);

using Lft = LinearForwardingRecord;
using Mft = MulticastForwardingRecord;

constexpr std::array all_types{
    RecordType{"ClassPortInfo", "CPI", Cpi::id, Cpi::size, class_port_info_fields, print_class_port_info},
    type_of<NodeRecord>("NR", print_node, "[ADDRESS]", {&NodeRecord::lid}),
    type_of<PortInfoRecord>("PIR", print_port_info, "[ADDRESS[/PORT[/OPTIONS]]]",
                            {&PortInfoRecord::lid, &PortInfoRecord::port, &PortInfoRecord::options}),
    type_of<SlToVlRecord>("SL2VL", print_sl_to_vl, "[ADDRESS[/IN_PORT[/OUT_PORT]]]",
                          {&SlToVlRecord::lid, &SlToVlRecord::in_port, &SlToVlRecord::out_port}),
    type_of<PKeyTableRecord>("PKTR", print_pkeys, "[ADDRESS[/PORT[/BLOCK]]]",
                             {&PKeyTableRecord::lid, &PKeyTableRecord::port, &PKeyTableRecord::block}),
    type_of<VlArbitrationRecord>("VLAR", print_vl_arbitration, "[ADDRESS[/PORT[/BLOCK]]]",
                                 {&VlArbitrationRecord::lid, &VlArbitrationRecord::port, &VlArbitrationRecord::block}),
    type_of<InformInfoRecord>("IIR", print_subscription, "[SUBSCRIBER_GID]", {&InformInfoRecord::subscriber_gid}),
    type_of<LinkRecord>("LR", print_link, "[FROM[/PORT] [TO[/PORT]]]", {&LinkRecord::from_lid, &LinkRecord::from_port},
                        {&LinkRecord::to_lid, &LinkRecord::to_port}),
    type_of<ServiceRecord>("SR", print_service),
    type_of<PathRecord>("PR", print_path),
    type_of<McMemberRecord>("MCMR", print_multicast_record),
    type_of<Lft>("LFTR", print_linear_forwarding, "[ADDRESS[/BLOCK]]", {&Lft::lid, &Lft::block}),
    type_of<Mft>("MFTR", print_multicast_forwarding, "[ADDRESS[/POSITION[/BLOCK]]]",
                 {&Mft::lid, &Mft::position, &Mft::block}),
    type_of<GuidInfoRecord>("GIR", print_guids, "[ADDRESS[/BLOCK]]", {&GuidInfoRecord::lid, &GuidInfoRecord::block}),
    type_of<SwitchInfoRecord>("SWIR", print_switch_info, "[ADDRESS]", {&SwitchInfoRecord::lid}),
    type_of<SmInfoRecord>("SMIR", print_sm_info, "[ADDRESS]", {&SmInfoRecord::lid}),
};

}  // namespace

std::span<const RecordType> record_types() { return all_types; }

const RecordType& record_type(uint16_t id) {
  return *std::find_if(all_types.begin(), all_types.end(), [id](const RecordType& type) { return type.id == id; });
}

const RecordType* find_record_type(std::string_view name) {
  const std::string wanted = to_lower(name);
  for (const RecordType& type : all_types) {
    if (wanted == to_lower(type.name) || wanted == to_lower(type.alias)) return &type;
  }
  return nullptr;
}

RecordQuery& RecordQuery::where(const FieldInfo& field, uint64_t value) {
  write_bits(record, field.offset, field.width, value);
  mask |= component_bits(type->fields, field);
  return *this;
}

RecordQuery& RecordQuery::where(const FieldInfo& field, const Gid& gid) {
  const auto bytes = gid.bytes();
  std::copy(bytes.begin(), bytes.end(), record.begin() + field.offset / 8);
  mask |= component_bits(type->fields, field);
  return *this;
}

void RecordQuery::match_any(const FieldInfo& field) { mask &= ~component_bits(type->fields, field); }

}  // namespace ibx::applets::saquery
