#pragma once

#include "wire/acm.h"
#include "wire/mad.h"

// The message by which ACM daemons find each other's addresses: the fields of a Mad that follow its transaction id.
namespace ibx::acm::group_mad {

inline constexpr MadClass mad_class{0x2c};
inline constexpr uint16_t resolve = 1;
inline constexpr size_t max_groups = 6;

inline constexpr Mad::Field<uint16_t> control{"Control", 48, 16};
inline constexpr Mad::Field<EntryType> destination_type{"DestType", 128, 8};
inline constexpr Mad::Field<uint8_t> destination_length{"DestLength", 136, 8};
inline constexpr Mad::Field<EntryType> source_type{"SrcType", 144, 8};
inline constexpr Mad::Field<uint8_t> source_length{"SrcLength", 152, 8};
inline constexpr Mad::Field<uint8_t> group_count{"GIDCount", 160, 8};
inline constexpr Mad::Field<> destination{"Dest", 192, 512};
inline constexpr Mad::Field<> source{"Src", 704, 512};
inline constexpr Mad::Field<> groups{"GIDs", 1216, 128 * max_groups};

}  // namespace ibx::acm::group_mad
