#pragma once

#include "wire/sa.h"

namespace ibx {

namespace trap_number {
inline constexpr uint16_t gid_in_service = 64, gid_out_of_service = 65, any = 0xffff;
}  // namespace trap_number

// IBA 13.4.8.2. A Report carries one.
struct Notice : SaRecord<Notice, 80> {
  static constexpr uint16_t id = 0x02;
  static constexpr std::string_view attribute_name = "Notice";
  static constexpr uint8_t subnet_management_type = 3;
  static constexpr uint32_t class_manager = 4;  // a producer

  static constexpr Field<bool> is_generic{"is_generic", 0, 1};
  static constexpr Field<uint8_t> type{"type", 1, 7};
  static constexpr Field<uint32_t> producer{"producer", 8, 24};
  static constexpr Field<uint16_t> trap{"trap", 32, 16};
  static constexpr Field<Lid> issuer_lid{"issuer_lid", 48, 16};
  static constexpr Field<Gid> gid{"gid", 128, 128};  // traps 64 to 67: the port or group concerned
  static constexpr Field<Gid> issuer_gid{"issuer_gid", 512, 128};
};

// IBA 13.4.8.3. A Set of it subscribes to Reports, or ends that.
struct InformInfo : SaRecord<InformInfo, 36> {
  static constexpr uint16_t id = 0x03;
  static constexpr std::string_view attribute_name = "InformInfo";
  static constexpr uint16_t any_type = 0xffff;
  static constexpr uint32_t any_producer = 0xffffff;

  static constexpr Field<Gid> gid{"gid", 0, 128};
  static constexpr Field<Lid> first_lid{"first_lid", 128, 16};  // permissive_lid: all ports
  static constexpr Field<Lid> last_lid{"last_lid", 144, 16};
  static constexpr Field<uint8_t> is_generic{"is_generic", 176, 8};
  static constexpr Field<uint8_t> subscribe{"subscribe", 184, 8};
  static constexpr Field<uint16_t> type{"type", 192, 16};
  static constexpr Field<uint16_t> trap{"trap", 208, 16};  // a device id, unless generic
  static constexpr Field<uint32_t> qpn{"qpn", 224, 24, print_key};
  static constexpr Field<uint8_t> response_time{"response_time", 251, 5};
  static constexpr Field<uint32_t> producer{"producer", 264, 24};  // a vendor id, unless generic

  // For one generic trap about any port, with Reports to QP 1.
  static InformInfo subscription(uint16_t to_trap, bool wanted = true) {
    constexpr uint8_t about_a_second = 18;
    InformInfo info;
    info.set(first_lid, permissive_lid).set(is_generic, 1).set(subscribe, wanted ? 1 : 0).set(type, any_type);
    return info.set(trap, to_trap).set(qpn, 1).set(response_time, about_a_second).set(producer, any_producer);
  }
};

// IBA 15.2.5.12
struct InformInfoRecord : SaRecord<InformInfoRecord, 60> {
  static constexpr uint16_t id = 0xf3;
  static constexpr std::string_view attribute_name = "InformInfoRecord";

  static constexpr Field<Gid> subscriber_gid{"subscriber_gid", 0, 128};
  static constexpr Field<uint16_t> subscriber_enum{"subscriber_enum", 128, 16};
  static constexpr Field<InformInfo> info{"info", 192, 288};
  static constexpr auto gid = within(info, "gid", InformInfo::gid);
  static constexpr auto first_lid = within(info, "first_lid", InformInfo::first_lid);
  static constexpr auto last_lid = within(info, "last_lid", InformInfo::last_lid);
  static constexpr auto is_generic = within(info, "is_generic", InformInfo::is_generic);
  static constexpr auto subscribe = within(info, "subscribe", InformInfo::subscribe);
  static constexpr auto type = within(info, "type", InformInfo::type);
  static constexpr auto trap = within(info, "trap", InformInfo::trap);
  static constexpr auto qpn = within(info, "qpn", InformInfo::qpn);
  static constexpr auto response_time = within(info, "response_time", InformInfo::response_time);
  static constexpr auto producer = within(info, "producer", InformInfo::producer);

  static constexpr auto components = in_wire_order(subscriber_gid, subscriber_enum, gid, first_lid, last_lid,
                                                   is_generic, subscribe, type, trap, qpn, response_time, producer);
};

}  // namespace ibx
