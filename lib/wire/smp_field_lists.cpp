// The fields of each subnet management attribute, in the order of the stock tools.

#include "wire/node_info.h"
#include "wire/port_info.h"
#include "wire/sm_info.h"
#include "wire/switch_info.h"

namespace ibx {

FieldList NodeInfo::fields() {
  static constexpr auto list = std::to_array<const FieldInfo*>({&base_version, &class_version, &type, &port_count,
                                                                &system_guid, &guid, &port_guid, &partition_capacity,
                                                                &device_id, &revision, &local_port, &vendor_id});
  return list;
}

FieldList SwitchInfo::fields() {
  static constexpr auto list = std::to_array<const FieldInfo*>(
      {&linear_capacity, &random_capacity, &multicast_capacity, &linear_top, &default_port,
       &default_multicast_primary_port, &default_multicast_other_port, &lifetime, &state_changed, &optimized_sl_to_vl,
       &lids_per_port, &partition_capacity, &can_enforce_inbound, &can_enforce_outbound, &can_filter_raw_inbound,
       &can_filter_raw_outbound, &enhanced_port0, &multicast_top});
  return list;
}

FieldList PortInfo::fields() {
  static constexpr auto list = std::to_array<const FieldInfo*>({&m_key,
                                                                &gid_prefix,
                                                                &lid,
                                                                &sm_lid,
                                                                &capability_mask,
                                                                &diagnostic_code,
                                                                &m_key_lease,
                                                                &local_port,
                                                                &width_enabled,
                                                                &width_supported,
                                                                &width_active,
                                                                &speed_supported,
                                                                &state,
                                                                &physical_state,
                                                                &link_down_default,
                                                                &m_key_protection,
                                                                &lmc,
                                                                &speed_active,
                                                                &speed_enabled,
                                                                &neighbor_mtu,
                                                                &sm_sl,
                                                                &vl_capacity,
                                                                &init_type,
                                                                &vl_high_limit,
                                                                &vl_arbitration_high_capacity,
                                                                &vl_arbitration_low_capacity,
                                                                &init_reply,
                                                                &mtu_capacity,
                                                                &vl_stall_count,
                                                                &head_of_queue_life,
                                                                &operational_vls,
                                                                &enforce_inbound,
                                                                &enforce_outbound,
                                                                &filter_raw_inbound,
                                                                &filter_raw_outbound,
                                                                &m_key_violations,
                                                                &pkey_violations,
                                                                &qkey_violations,
                                                                &guid_capacity,
                                                                &client_reregister,
                                                                &multicast_trap_suppression,
                                                                &subnet_timeout,
                                                                &response_time,
                                                                &physical_error_threshold,
                                                                &overrun_threshold,
                                                                &max_credit_hint,
                                                                &round_trip,
                                                                &capability_mask2,
                                                                &extended_speed_active,
                                                                &extended_speed_supported,
                                                                &extended_speed_enabled});
  return list;
}

FieldList PortInfo::xdr_fields() {
  static constexpr auto list =
      std::to_array<const FieldInfo*>({&extended_speed2_active, &extended_speed2_supported, &extended_speed2_enabled});
  return list;
}

FieldList PortInfoExtended::fields() {
  static constexpr auto list = std::to_array<const FieldInfo*>(
      {&capability_mask, &fec_active, &fdr_fec_supported, &fdr_fec_enabled, &edr_fec_supported, &edr_fec_enabled,
       &hdr_fec_supported, &hdr_fec_enabled, &ndr_fec_supported, &ndr_fec_enabled});
  return list;
}

FieldList MlnxExtendedPortInfo::fields() {
  static constexpr auto list =
      std::to_array<const FieldInfo*>({&state_change_enable, &speed_supported, &speed_enabled, &speed_active});
  return list;
}

FieldList SmInfo::fields() {
  static constexpr auto list = std::to_array<const FieldInfo*>({&guid, &key, &activity, &priority, &state});
  return list;
}

}  // namespace ibx
