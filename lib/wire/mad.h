#pragma once

#include <string>

#include "base/ids.h"
#include "wire/field.h"

namespace ibx {

// Each has a row in class_facts.cpp.
enum class MadClass : uint8_t {
  smp = 0x01,
  sa = 0x03,
  performance = 0x04,
  nvidia = 0x0a,
  ping = 0x32,
  directed_smp = 0x81
};

enum class Method : uint8_t {
  get = 0x01,
  set = 0x02,
  trap = 0x05,
  report = 0x06,
  get_table = 0x12,
  get_response = 0x81,
  report_response = 0x86,
  get_table_response = 0x92,
};

constexpr bool is_smp(MadClass mad_class) { return mad_class == MadClass::smp || mad_class == MadClass::directed_smp; }
// The two classes of SMP differ only in how they are routed: one agent answers both.
constexpr MadClass without_routing(MadClass mad_class) { return is_smp(mad_class) ? MadClass::smp : mad_class; }
constexpr bool is_response(Method method) { return (raw(method) & 0x80) != 0; }

// The low byte of a MAD's status; the high byte belongs to the class.
namespace mad_status {
inline constexpr uint16_t busy = 0x01, redirect = 0x02, invalid_field_mask = 0x1c;
inline constexpr uint16_t bad_version = 0x04, bad_method = 0x08, bad_attribute = 0x0c, bad_value = 0x1c;
}  // namespace mad_status

// A management datagram (IBA 13.4.2), with the SMP header fields (14.2.1).
struct Mad : Block<Mad, 256> {
  static constexpr size_t header_size = 24;

  static constexpr Field<uint8_t> base_version{"BaseVersion", 0, 8};
  static constexpr Field<MadClass> mad_class{"MgmtClass", 8, 8};
  static constexpr Field<uint8_t> class_version{"ClassVersion", 16, 8};
  static constexpr Field<Method> method{"Method", 24, 8};
  static constexpr Field<uint16_t> status_word{"Status", 32, 16};  // see status()
  static constexpr Field<> transaction{"TransactionID", 64, 64};
  static constexpr Field<uint16_t> attribute{"AttributeID", 128, 16};
  static constexpr Field<uint32_t> modifier{"AttributeModifier", 160, 32};
  static constexpr Field<> m_key{"M_Key", 192, 64};
  static constexpr Field<> smp_data{"Data", 512, 512};
  static constexpr Field<> performance_data{"Data", 512, 1536};
  static constexpr Field<uint32_t> oui{"OUI", 296, 24};  // classes 0x30 to 0x4f only

  // Directed SMPs only.
  static constexpr Field<bool> returning{"D", 32, 1};
  static constexpr Field<uint8_t> hop_pointer{"HopPointer", 48, 8};
  static constexpr Field<uint8_t> hop_count{"HopCount", 56, 8};
  static constexpr Field<Lid> directed_source{"DrSLID", 256, 16};
  static constexpr Field<Lid> directed_destination{"DrDLID", 272, 16};
  static constexpr Field<> initial_path{"InitialPath", 1032, 504};  // from entry 1; entry 0 is unused

  // A request with the versions and the OUI that its class needs.
  static Mad request(MadClass of_class, Method with_method, uint16_t attribute_id, uint32_t attribute_modifier = 0);

  // Without a directed SMP's direction bit.
  [[nodiscard]] uint16_t status() const;
};

// A status in words, an SA's own codes included.
std::string describe_status(MadClass mad_class, uint16_t status);

// IBA 13.4.8.1
struct ClassPortInfo : Block<ClassPortInfo, 72> {
  static constexpr uint16_t id = 0x01;

  static constexpr Field<uint8_t> base_version{"BaseVersion", 0, 8};
  static constexpr Field<uint8_t> class_version{"ClassVersion", 8, 8};
  static constexpr Field<uint16_t> capability_mask{"CapabilityMask", 16, 16};
  static constexpr Field<uint32_t> capability_mask2{"CapabilityMask2", 32, 27};
  static constexpr Field<uint8_t> response_time{"RespTimeValue", 59, 5};
  static constexpr Field<> redirect_gid{"RedirectGID", 64, 128};
  static constexpr Field<uint8_t> redirect_traffic_class{"RedirectTC", 192, 8};
  static constexpr Field<uint8_t> redirect_sl{"RedirectSL", 200, 4};
  static constexpr Field<uint32_t> redirect_flow_label{"RedirectFL", 204, 20};
  static constexpr Field<Lid> redirect_lid{"RedirectLID", 224, 16};
  static constexpr Field<uint16_t> redirect_pkey{"RedirectP_Key", 240, 16};
  static constexpr Field<uint32_t> redirect_qp{"RedirectQP", 264, 24};
  static constexpr Field<uint32_t> redirect_qkey{"RedirectQ_Key", 288, 32};
  static constexpr Field<> trap_gid{"TrapGID", 320, 128};
  static constexpr Field<uint8_t> trap_traffic_class{"TrapTC", 448, 8};
  static constexpr Field<uint8_t> trap_sl{"TrapSL", 456, 4};
  static constexpr Field<uint32_t> trap_flow_label{"TrapFL", 460, 20};
  static constexpr Field<Lid> trap_lid{"TrapLID", 480, 16};
  static constexpr Field<uint16_t> trap_pkey{"TrapP_Key", 496, 16};
  static constexpr Field<uint8_t> trap_hop_limit{"TrapHL", 512, 8};
  static constexpr Field<uint32_t> trap_qp{"TrapQP", 520, 24};
  static constexpr Field<uint32_t> trap_qkey{"TrapQ_Key", 544, 32};
};

}  // namespace ibx
