// NVIDIA's vendor class 0x0A: GeneralInfo, and the registers behind attribute 0x51. Fields have the names that they
// have in mstflint's register database. A register's layout ends with its first block, which holds all that is read.
#pragma once

#include "wire/mad.h"

namespace ibx::nvidia {

// NVIDIA names a bit by the byte at which its dword starts, and its place from the least significant.
consteval uint16_t bit_at(unsigned byte, unsigned high_bit = 31) {
  return static_cast<uint16_t>(8 * byte + 31 - high_bit);
}

inline constexpr uint16_t access_register_id = 0x51;
inline constexpr size_t block_size = 220;
inline constexpr uint16_t status_no_such_register = 0x14;

inline constexpr Mad::Field<> vs_key{"VS_Key", 192, 64};
inline constexpr Mad::Field<> attribute_data{"Data", 256, 1792};
inline constexpr Mad::Field<uint16_t> block_number{"Block", 256, 16};
inline constexpr Mad::Field<> register_data{"Register", 288, 8 * block_size};

// The fields before the capability bits are laid out as in the register MGIR.
struct GeneralInfo : Block<GeneralInfo, 0x90> {
  static constexpr uint16_t id = 0x17;

  static constexpr Field<uint16_t> device_id{"device_id", bit_at(0x00, 15), 16};
  static constexpr Field<uint8_t> process{"technology", bit_at(0x04, 15), 5};  // 1: 40 nm, 2: 28, 3: 16, 4: 7
  static constexpr Field<uint32_t> uptime{"uptime", bit_at(0x1c), 32};
  static constexpr Field<uint8_t> old_major{"major", bit_at(0x20, 23), 8};
  static constexpr Field<uint8_t> old_minor{"minor", bit_at(0x20, 15), 8};
  static constexpr Field<uint8_t> old_sub_minor{"sub_minor", bit_at(0x20, 7), 8};
  static constexpr Field<> psid{"psid", bit_at(0x30), 128};
  static constexpr Field<uint32_t> major{"extended_major", bit_at(0x44), 32};
  static constexpr Field<uint32_t> minor{"extended_minor", bit_at(0x48), 32};
  static constexpr Field<uint32_t> sub_minor{"extended_sub_minor", bit_at(0x4c), 32};
  static constexpr Field<bool> has_registers{"capability_20", bit_at(0x80, 20), 1};
};

// How every register of a port begins.
struct PortIndex : Block<PortIndex, 8> {
  static constexpr Field<uint8_t> local_port{"local_port", bit_at(0, 23), 8};
  static constexpr Field<uint8_t> numbering{"pnat", bit_at(0, 15), 2};   // 0: the chip's own, 1: InfiniBand's
  static constexpr Field<uint8_t> group{"grp", bit_at(0, 5), 6};         // PPCNT only
  static constexpr Field<uint8_t> page{"page_select", bit_at(4, 7), 8};  // PDDR only
  static constexpr Field<uint8_t> power_unit{"module_info_ext", bit_at(4, 30), 2};  // PDDR only; 1: microwatts
};

inline constexpr uint16_t ppcnt_id = 0x5008, pddr_id = 0x5031;

struct ErrorStatistics : Block<ErrorStatistics, 0x8c> {
  static constexpr uint16_t id = ppcnt_id;
  static constexpr uint8_t group = 0x16;

  static constexpr Field<> milliseconds{"time_since_last_clear", bit_at(0x08), 64};
  static constexpr Field<> bits{"phy_received_bits", bit_at(0x10), 64};
  static constexpr Field<> symbol_errors{"phy_symbol_errors", bit_at(0x18), 64};
  static constexpr Field<> lane_errors{"phy_raw_errors_lane", bit_at(0x28), 8 * 64};
  static constexpr Field<uint8_t> raw_magnitude{"raw_ber_magnitude", bit_at(0x68, 15), 8};
  static constexpr Field<uint8_t> raw_coefficient{"raw_ber_coef", bit_at(0x68, 3), 4};
  static constexpr Field<uint8_t> effective_magnitude{"effective_ber_magnitude", bit_at(0x6c, 15), 8};
  static constexpr Field<uint8_t> effective_coefficient{"effective_ber_coef", bit_at(0x6c, 3), 4};
  static constexpr Field<uint8_t> symbol_magnitude{"symbol_ber_magnitude", bit_at(0x70, 15), 8};
  static constexpr Field<uint8_t> symbol_coefficient{"symbol_ber_coef", bit_at(0x70, 3), 4};
  static constexpr Field<> effective_errors{"phy_effective_errors", bit_at(0x84), 64};
};

struct FecHistogram : Block<FecHistogram, 0x88> {
  static constexpr uint16_t id = ppcnt_id;
  static constexpr uint8_t group = 0x23;
  static constexpr size_t most_bins = 16;

  static constexpr Field<> codewords{"hist", bit_at(0x08), most_bins * 64};
};

// PPHCR
struct HistogramBins : Block<HistogramBins, 0x50> {
  static constexpr uint16_t id = 0x503e;

  struct Range : Block<Range, 4> {
    static constexpr Field<uint8_t> most_errors{"high_val", bit_at(0, 21), 6};
    static constexpr Field<uint8_t> fewest_errors{"low_val", bit_at(0, 5), 6};
  };

  static constexpr Field<uint8_t> count{"num_of_bins", bit_at(0x04, 23), 8};
  static constexpr Field<> ranges{"bin_range", bit_at(0x10), FecHistogram::most_bins * 32};
};

struct OperationPage : Block<OperationPage, 0x28> {
  static constexpr uint16_t id = pddr_id;
  static constexpr uint8_t page = 0;

  static constexpr uint16_t ndr = 1U << 7;

  static constexpr Field<uint16_t> speed{"link_speed_active", bit_at(0x1c, 15), 16};
  static constexpr Field<uint16_t> fec{"fec_mode_active", bit_at(0x24), 16};
};

struct AdvicePage : Block<AdvicePage, block_size> {
  static constexpr uint16_t id = pddr_id;
  static constexpr uint8_t page = 1;

  static constexpr Field<uint16_t> code{"monitor_opcode", bit_at(0x0c, 15), 16};
  static constexpr Field<> message{"status_message", bit_at(0x14), 200 * 8};
};

struct ModulePage : Block<ModulePage, 0xc0> {
  static constexpr uint16_t id = pddr_id;
  static constexpr uint8_t page = 3;
  static constexpr unsigned lanes = 8;

  enum class Type : uint8_t {
    unidentified,
    active_cable,
    transceiver,
    passive_copper,
    unplugged,
    twisted_pair,
    co_packaged,
    optical_engine,
    external_laser
  };

  static constexpr Field<uint8_t> technology{"cable_technology", bit_at(0x08), 8};
  static constexpr Field<Type> type{"cable_type", bit_at(0x0c), 4};
  static constexpr Field<uint8_t> length{"cable_length", bit_at(0x0c, 23), 8};
  static constexpr Field<uint8_t> form{"cable_identifier", bit_at(0x0c, 15), 8};
  static constexpr Field<> vendor{"vendor_name", bit_at(0x1c), 128};
  static constexpr Field<> part{"vendor_pn", bit_at(0x2c), 128};
  static constexpr Field<> revision{"vendor_rev", bit_at(0x3c), 32};
  static constexpr Field<uint32_t> firmware{"fw_version", bit_at(0x40), 32};
  static constexpr Field<> serial{"vendor_sn", bit_at(0x44), 128};
  static constexpr Field<int16_t> temperature{"temperature", bit_at(0x54), 16};  // in 1/256 C
  static constexpr Field<uint16_t> voltage{"voltage", bit_at(0x54, 15), 16};     // in 100 microvolts
  static constexpr Field<> rx_power{"rx_power_lane", bit_at(0x58), lanes * 16};
  static constexpr Field<> tx_power{"tx_power_lane", bit_at(0x68), lanes * 16};
  static constexpr Field<> bias{"tx_bias_lane", bit_at(0x78), lanes * 16};  // in 2 microamperes
  static constexpr Field<int16_t> temperature_high{"temperature_high_th", bit_at(0x88), 16};
  static constexpr Field<int16_t> temperature_low{"temperature_low_th", bit_at(0x88, 15), 16};
  static constexpr Field<uint16_t> voltage_high{"voltage_high_th", bit_at(0x8c), 16};
  static constexpr Field<uint16_t> voltage_low{"voltage_low_th", bit_at(0x8c, 15), 16};
  static constexpr Field<uint16_t> rx_power_high{"rx_power_high_th", bit_at(0x90), 16};
  static constexpr Field<uint16_t> rx_power_low{"rx_power_low_th", bit_at(0x90, 15), 16};
  static constexpr Field<uint16_t> tx_power_high{"tx_power_high_th", bit_at(0x94), 16};
  static constexpr Field<uint16_t> tx_power_low{"tx_power_low_th", bit_at(0x94, 15), 16};
  static constexpr Field<uint16_t> bias_high{"tx_bias_high_th", bit_at(0x98), 16};
  static constexpr Field<uint16_t> bias_low{"tx_bias_low_th", bit_at(0x98, 15), 16};
  static constexpr Field<uint16_t> wavelength{"wavelength", bit_at(0x9c, 15), 16};
  static constexpr Field<uint8_t> bias_doublings{"tx_bias_scaling_factor", bit_at(0xa0, 11), 2};
};

struct LinkDownPage : Block<LinkDownPage, 0x18> {
  static constexpr uint16_t id = pddr_id;
  static constexpr uint8_t page = 6;

  static constexpr Field<uint8_t> blame{"down_blame", bit_at(0x08, 3), 4};  // 1: this end's receiver, 2: the other's
  static constexpr Field<uint8_t> local_reason{"local_reason_opcode", bit_at(0x0c, 7), 8};
  static constexpr Field<uint8_t> remote_reason{"remote_reason_opcode", bit_at(0x10, 7), 8};
};

// PLIB: which InfiniBand port a local one is.
struct PortMapping : Block<PortMapping, 4> {
  static constexpr uint16_t id = 0x500a;

  static constexpr Field<uint16_t> infiniband_port{"ib_port", bit_at(0, 9), 10};
};

// PLLP: where a local port is on the panel.
struct PanelMapping : Block<PanelMapping, 0x10> {
  static constexpr uint16_t id = 0x504a;

  static constexpr Field<uint16_t> cage{"label_port", bit_at(0, 9), 10};
  static constexpr Field<uint8_t> ports_in_cage_log2{"ipil_stat", bit_at(4, 27), 4};
  static constexpr Field<uint8_t> split_log2{"split_stat", bit_at(4, 19), 4};
  static constexpr Field<uint8_t> place_in_cage{"ipil_num", bit_at(4, 11), 4};  // from 1; 0 if it is alone there
  static constexpr Field<bool> is_management{"is_fnm", bit_at(0x0c, 16), 1};
};

// PMLP: which lanes of its module a local port has. ModulePage numbers them by module, and ports can share one.
struct LaneMapping : Block<LaneMapping, 0x24> {
  static constexpr uint16_t id = 0x5002;

  struct Lane : Block<Lane, 4> {
    static constexpr Field<uint8_t> receive{"rx_lane", bit_at(0, 27), 4};
    static constexpr Field<uint8_t> transmit{"tx_lane", bit_at(0, 19), 4};
  };

  static constexpr Field<bool> receives_apart{"rxtx", bit_at(0), 1};  // else a lane receives where it transmits
  static constexpr Field<uint8_t> width{"width", bit_at(0, 7), 8};
  static constexpr Field<> list{"lane_module_mapping", bit_at(4), 8 * 32};
};

// MTMP. Sensor 0 is the chip's own. Temperatures are in 1/8 C.
struct Temperature : Block<Temperature, 0x10> {
  static constexpr uint16_t id = 0x900a;

  static constexpr Field<int16_t> now{"temperature", bit_at(0x04, 15), 16};
  static constexpr Field<int16_t> warning_level{"temperature_threshold_hi", bit_at(0x0c, 15), 16};
};

// MFCR. Here and in FORE, bit n stands for tachometer n.
struct FanControl : Block<FanControl, 8> {
  static constexpr uint16_t id = 0x9001;

  static constexpr Field<uint16_t> tachometers{"tacho_active", bit_at(0x04), 16};
};

// MFSM
struct FanSpeed : Block<FanSpeed, 8> {
  static constexpr uint16_t id = 0x9003;

  static constexpr Field<uint8_t> tachometer{"tacho", bit_at(0x00, 27), 4};
  static constexpr Field<uint16_t> rpm{"rpm", bit_at(0x04, 15), 16};
};

// FORE
struct FanAlarms : Block<FanAlarms, 8> {
  static constexpr uint16_t id = 0x9007;

  static constexpr Field<uint16_t> too_slow{"fan_under_limit", bit_at(0x00), 16};
  static constexpr Field<uint16_t> too_fast{"fan_over_limit", bit_at(0x04), 16};
};

// MSGI
struct SystemInfo : Block<SystemInfo, 0x80> {
  static constexpr uint16_t id = 0x9021;

  static constexpr Field<> serial{"serial_number", bit_at(0x00), 24 * 8};
  static constexpr Field<> part{"part_number", bit_at(0x20), 20 * 8};
  static constexpr Field<> product{"product_name", bit_at(0x40), 64 * 8};
};

// MSPS
struct PowerSupplies : Block<PowerSupplies, 0xa0> {
  static constexpr uint16_t id = 0x900d;

  // NVIDIA does not describe it. These fields are ibswinfo's guesses.
  struct Supply : Block<Supply, 0x50> {
    static constexpr uint8_t present = 5, dc_good = 1, fan_good = 2, fan_not_reported = 3;

    static constexpr Field<uint8_t> presence{"presence", bit_at(0x00), 4};
    static constexpr Field<uint8_t> dc{"dc", bit_at(0x00, 7), 4};
    static constexpr Field<uint8_t> fan{"fan", bit_at(0x04, 3), 4};
    static constexpr Field<uint32_t> watts{"watts", bit_at(0x08, 30), 31};
  };

  static constexpr Field<> first{"psu0", bit_at(0x00), Supply::size * 8};
  static constexpr Field<> second{"psu1", bit_at(0x50), Supply::size * 8};
};

}  // namespace ibx::nvidia
