#pragma once

#include "wire/field_text.h"
#include "wire/mad.h"

namespace ibx {

// The SA's own codes, as they stand in the whole status word.
namespace sa_status {
inline constexpr uint16_t no_resources = 0x100, invalid_request = 0x200, no_records = 0x300, too_many_records = 0x400,
                          invalid_gid = 0x500, too_few_components = 0x600, denied = 0x700;
}  // namespace sa_status

// The fields of a Mad that follow the common header in the SA class (IBA 15.2.1.1).
namespace sa_mad {
inline constexpr size_t header_size = 56;
inline constexpr size_t stride_unit = 8;

inline constexpr Mad::Field<uint8_t> rmpp_version{"RMPPVersion", 192, 8};
inline constexpr Mad::Field<uint8_t> rmpp_type{"RMPPType", 200, 8};
inline constexpr Mad::Field<uint8_t> rmpp_flags{"RMPPFlags", 213, 3};
inline constexpr Mad::Field<> sm_key{"SM_Key", 288, 64};
inline constexpr Mad::Field<uint16_t> attribute_offset{"AttributeOffset", 352, 16};  // the stride, in stride_units
inline constexpr Mad::Field<> component_mask{"ComponentMask", 384, 64};
inline constexpr Mad::Field<> data{"SubnetAdminData", 448, 1600};
}  // namespace sa_mad

// The component-mask bits of those `components` that lie within `field`. They are a record's fields in wire order:
// each takes one bit, and so does each reserved gap.
constexpr uint64_t component_bits(FieldList components, const FieldInfo& field) {
  uint64_t bits = 0;
  unsigned bit = 0;
  unsigned end = 0;
  for (const FieldInfo* component : components) {
    if (component->offset > end) ++bit;
    end = component->offset + component->width;
    if (component->offset >= field.offset && end <= field.offset + field.width) bits |= uint64_t{1} << bit;
    ++bit;
  }
  return bits;
}

// A Block that can hold GIDs and other attributes. `Self` has `id`, `attribute_name` and `components`.
// The names of its fields are their keys in JSON.
template <typename Self, size_t Size>
struct SaRecord : Block<Self, Size> {
  template <typename Value = uint64_t>
  using Field = typename Block<Self, Size>::template Field<Value>;
  using Block<Self, Size>::get;
  using Block<Self, Size>::set;

  [[nodiscard]] Gid get(const Field<Gid>& field) const { return Gid::from_bytes(this->get_bytes(field).data()); }
  Self& set(const Field<Gid>& field, const Gid& gid) { return this->set_bytes(field, gid.bytes()); }

  // An attribute that the record carries whole.
  template <typename Attribute>
  [[nodiscard]] Attribute part(const Field<Attribute>& field) const {
    return Attribute::from(this->get_bytes(field));
  }
  template <typename Attribute>
  Self& set_part(const Field<Attribute>& field, const Attribute& attribute) {
    return this->set_bytes(field, attribute.bytes);
  }

  // The field `inner` of the attribute at `outer`, as a field of the record.
  template <typename Inner>
  static consteval Field<typename Inner::Type> within(const FieldInfo& outer, std::string_view name,
                                                      const Inner& inner) {
    return {name, static_cast<uint16_t>(outer.offset + inner.offset), inner.width, inner.printer};
  }
};

// Neighbouring fields as one, such as a selector and its value.
constexpr FieldInfo spanning(const FieldInfo& first, const FieldInfo& last) {
  return {first.name, first.offset, static_cast<uint16_t>(last.offset + last.width - first.offset)};
}

template <typename... Fields>
consteval auto in_wire_order(const Fields&... fields) {
  return std::array<const FieldInfo*, sizeof...(Fields)>{&fields...};
}

// What to ask the SA: a record, and which of its fields count.
//
//   SaQuery<PathRecord>().where(PathRecord::dlid, lid).where(PathRecord::path_count, 1)
template <typename Record>
struct SaQuery {
  Record record;
  uint64_t mask = 0;
  uint32_t modifier = 0;

  template <typename Field>
  SaQuery& where(const Field& field, typename Field::Type value) {
    record.set(field, value);
    mask |= component_bits(Record::components, field);
    return *this;
  }

  [[nodiscard]] bool has(const FieldInfo& field) const {
    return (mask & component_bits(Record::components, field)) != 0;
  }
};

}  // namespace ibx
