#include "wire/pma.h"

#include <fmt/format.h>

#include "wire/field_text.h"

namespace ibx {
namespace {

PmaValue shown_value(const PmaField& field, unsigned place, const PmaData& data) {
  if (field.role == PmaField::Role::gid) {
    return {field.name(place), to_string(Gid::from_bytes(field.first.slice(data.bytes).data()))};
  }
  const uint64_t value = field.read(data, place);
  if (field.role == PmaField::Role::code || field.role == PmaField::Role::reset_mask) {
    const bool fits_a_double = field.first.width <= 32;
    return {field.name(place), print_hex(field_after(field.first, place), data.bytes),
            fits_a_double ? std::optional(value) : std::nullopt};
  }
  const bool is_count = field.role == PmaField::Role::count;
  return {field.name(place), std::to_string(value), value, is_count, is_count && value == field.full()};
}

}  // namespace

std::string PmaField::name(unsigned place) const {
  return row_length == 1 ? std::string(first.name) : fmt::format("{}{}", first.name, place);
}

uint64_t PmaField::read(const PmaData& data, unsigned place) const {
  return field_after(first, place).read(data.bytes);
}

void PmaField::write(PmaData& data, uint64_t value, unsigned place) const {
  write_bits(data.bytes, field_after(first, place).offset, first.width, std::min(value, full()));
}

CounterSet PmaAttribute::counters(PmaCapabilities capabilities) const {
  CounterSet given;
  if (this == &pma::extended_counters && !capabilities.has_extended()) return given;
  for (const PmaField& field : fields) {
    if (field.counter && capabilities.has(field.needs)) given.add(*field.counter);
  }
  return given;
}

std::optional<uint64_t> pma::narrow_limit(Counter counter) {
  for (const PmaAttribute* attribute : {&port_counters, &rcv_error_details, &xmit_discard_details}) {
    for (const PmaField& field : attribute->fields) {
      if (field.counter == counter) return field.full();
    }
  }
  return std::nullopt;
}

bool runs_rs_fec(const PortInfoExtended& port) {
  constexpr uint16_t rs_528 = 2;
  constexpr uint16_t rs_544 = 4;
  const uint16_t mode = port.get(PortInfoExtended::fec_active);
  return (port.get(PortInfoExtended::capability_mask) & PortInfoExtended::has_fec_modes) != 0 &&
         (mode == rs_528 || mode == rs_544);
}

PmaData reset_data(const PmaAttribute& attribute, PortNumber port, uint64_t mask) {
  PmaData data;
  data.set(PmaData::port_select, port);
  for (const PmaField& field : attribute.fields) {
    if (field.role == PmaField::Role::reset_mask) field.write(data, mask >> field.mask_bit & field.full());
  }
  return data;
}

uint64_t reset_mask_in(const PmaAttribute& attribute, const PmaData& data) {
  uint64_t mask = 0;
  for (const PmaField& field : attribute.fields) {
    if (field.role == PmaField::Role::reset_mask) mask |= field.read(data) << field.mask_bit;
  }
  return mask;
}

uint64_t full_reset_mask(const PmaAttribute& attribute, PmaCapabilities capabilities) {
  uint64_t mask = 0;
  for (const PmaField& field : attribute.fields) {
    // All of CounterSelect, reserved bits too, which is what agents are used to from the stock tool.
    if (field.role == PmaField::Role::reset_mask && field.mask_bit == 0) mask |= field.full();
    if (field.counter && capabilities.has(field.needs)) mask |= uint64_t{1} << field.mask_bit;
  }
  return mask;
}

void add_counts(const PmaAttribute& attribute, PmaData& sum, const PmaData& more) {
  for (const PmaField& field : attribute.fields) {
    if (field.role != PmaField::Role::count) continue;
    for (unsigned place = 0; place < field.row_length; ++place) {
      const uint64_t so_far = field.read(sum, place);
      field.write(sum, so_far + std::min(field.read(more, place), field.full() - so_far), place);
    }
  }
}

std::vector<PmaValue> shown_values(const PmaAttribute& attribute, const PmaData& data, PmaCapabilities capabilities) {
  std::vector<PmaValue> values;
  for (const PmaField& field : attribute.fields) {
    const bool meaningful = capabilities.has(field.needs);
    // PortCounters always has all its lines; the extended attribute has only those that the agent claims.
    if (!meaningful && &attribute != &pma::port_counters) continue;
    const bool as_zero = !meaningful && field.counter == Counter::xmit_wait;
    for (unsigned place = 0; place < field.row_length; ++place) {
      values.push_back(shown_value(field, place, as_zero ? PmaData{} : data));
    }
  }
  return values;
}

}  // namespace ibx
