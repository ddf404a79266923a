// The attributes of the performance agent (IBA 16.1).
#pragma once

#include <string>
#include <vector>

#include "wire/mad.h"
#include "wire/pma_counter.h"
#include "wire/port_info.h"

namespace ibx {

// As a PortSelect: the sum over a node's ports.
inline constexpr PortNumber all_ports = 255;

// What an agent says of itself in ClassPortInfo.
struct PmaCapabilities {
  // CapabilityMask, with CapabilityMask2 above it.
  enum Bit : uint64_t {
    none = 0,
    all_port_select = 1U << 8,
    extended = 1U << 9,
    extended_without_unicast = 1U << 10,
    xmit_wait = 1U << 12,
    rs_fec_counters = 1U << 14,
    qp1_dropped = 1U << 15,
    extended_errors = 1U << 17,
  };

  uint64_t bits = 0;

  static PmaCapabilities of(const ClassPortInfo& info) {
    return {info.get(ClassPortInfo::capability_mask) | uint64_t{info.get(ClassPortInfo::capability_mask2)} << 16};
  }
  [[nodiscard]] uint16_t mask() const { return static_cast<uint16_t>(bits); }
  [[nodiscard]] uint32_t mask2() const { return static_cast<uint32_t>(bits >> 16); }
  [[nodiscard]] bool has(Bit bit) const { return (bits & bit) == bit; }
  [[nodiscard]] bool has_extended() const { return has(extended) || has(extended_without_unicast); }
  void forget_extended() { bits &= ~uint64_t{extended | extended_without_unicast}; }
};

// The data of any performance attribute, with the fields that are used by name.
struct PmaData : Block<PmaData, 192> {
  static constexpr Field<PortNumber> port_select{"PortSelect", 8, 8};
  static constexpr Field<> counter_select{"CounterSelect", 16, 16};

  // PortSamplesControl
  static constexpr Field<uint8_t> tick{"Tick", 16, 8};
  static constexpr Field<uint8_t> counter_width{"CounterWidth", 29, 3};
  static constexpr Field<uint8_t> control_status{"SampleStatus", 94, 2};
  static constexpr Field<uint32_t> sample_start{"SampleStart", 224, 32};
  static constexpr Field<uint32_t> sample_interval{"SampleInterval", 256, 32};
  static constexpr Field<uint16_t> control_tag{"Tag", 288, 16};
  static constexpr Field<uint16_t> first_sample_select{"CounterSelect", 304, 16};

  // PortSamplesResult
  static constexpr Field<uint16_t> result_tag{"Tag", 0, 16};
  static constexpr Field<uint8_t> result_status{"SampleStatus", 30, 2};
  static constexpr Field<uint32_t> first_sample{"Counter", 32, 32};
};

namespace sample_status {
inline constexpr uint8_t done = 0, waiting = 1, running = 2;
}  // namespace sample_status

inline constexpr unsigned max_samples = 15;
// What every agent can sample. The CounterSelect code of each is its place here, counted from 1.
inline constexpr std::array samplable_counters{Counter::xmit_data, Counter::rcv_data, Counter::xmit_packets,
                                               Counter::rcv_packets, Counter::xmit_wait};

// The field that lies `steps` places after `first` in a row of equal fields.
constexpr FieldInfo field_after(FieldInfo first, unsigned steps) {
  first.offset = static_cast<uint16_t>(first.offset + steps * first.width);
  return first;
}

// One field of an attribute, or a row of equal ones whose names end in 0, 1, 2...
struct PmaField {
  enum class Role : uint8_t {
    count,       // saturates at all ones; can be summed and reset
    reset_mask,  // holds a part of the mask of a reset
    number,
    code,  // shown in hexadecimal
    gid,
  };

  FieldInfo first;
  Role role = Role::count;
  uint8_t mask_bit = 0;  // of a count, the bit that resets it; of a reset_mask, the first bit that it holds
  uint8_t row_length = 1;
  std::optional<Counter> counter;
  PmaCapabilities::Bit needs = PmaCapabilities::none;  // without it the field means nothing

  [[nodiscard]] std::string name(unsigned place) const;
  [[nodiscard]] uint64_t full() const { return ~uint64_t{0} >> (64 - first.width); }
  [[nodiscard]] uint64_t read(const PmaData& data, unsigned place = 0) const;
  // Stores all ones where `value` does not fit.
  void write(PmaData& data, uint64_t value, unsigned place = 0) const;
};

struct PmaAttribute {
  uint16_t id;
  std::string_view name;
  std::span<const PmaField> fields;  // in the order in which the stock tool prints them

  // Those that an agent with these capabilities gives here.
  [[nodiscard]] CounterSet counters(PmaCapabilities capabilities) const;
};

namespace pma {
extern const PmaAttribute class_port_info, samples_control, samples_result, port_counters, extended_counters,
    rcv_error_details, xmit_discard_details, op_rcv_counters, flow_control_counters, vl_op_packets, vl_op_data,
    vl_flow_control_errors, vl_xmit_wait, extended_speeds, extended_speeds_rs_fec, switch_vl_congestion,
    rcv_congestion_control, sl_rcv_fecn, sl_rcv_becn, xmit_congestion_control, vl_xmit_time_congestion, xmit_data_sl,
    rcv_data_sl;

// The largest value of the counter's field outside PortCountersExtended; none if it exists only there.
std::optional<uint64_t> narrow_limit(Counter counter);
// Null for an unknown id. Of the two layouts of PortExtendedSpeedsCounters, gives the plain one.
const PmaAttribute* find(uint16_t id);
}  // namespace pma

// Whether the port's PortExtendedSpeedsCounters have their second layout, given an agent with `rs_fec_counters`.
bool runs_rs_fec(const PortInfoExtended& port);

// A reset mask has CounterSelect in its low 16 bits and CounterSelect2 above them, as perfquery takes it.
PmaData reset_data(const PmaAttribute& attribute, PortNumber port, uint64_t mask);
uint64_t reset_mask_in(const PmaAttribute& attribute, const PmaData& data);
// The mask that clears all that this agent has.
uint64_t full_reset_mask(const PmaAttribute& attribute, PmaCapabilities capabilities);

// Adds each count of `more` to `sum`, sticking at all ones as an agent does.
void add_counts(const PmaAttribute& attribute, PmaData& sum, const PmaData& more);

// A field as it is shown.
struct PmaValue {
  std::string name;
  std::string text;
  std::optional<uint64_t> number;  // none where `text` is the only exact form in JSON
  bool is_count = false;
  bool saturated = false;
};

// What perfquery prints of an attribute, in its order.
std::vector<PmaValue> shown_values(const PmaAttribute& attribute, const PmaData& data, PmaCapabilities capabilities);

}  // namespace ibx
