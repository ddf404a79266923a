// The registers of a port, in the units that people use. What a device does not report is absent.
#pragma once

#include "model/snapshot.h"

namespace ibx {

// Bit error rates: raw is before error correction, effective after it, and symbol after retransmission too.
// Zero means that no error was seen.
struct ErrorRates {
  std::optional<double> raw, effective, symbol;
  double seconds = 0;  // that they and the counts cover
  uint64_t bits = 0, effective_errors = 0;
  std::optional<uint64_t> symbol_errors;  // chips up to EDR have no such count
  std::array<uint64_t, 8> lane_errors{};  // raw
};

struct Range {
  double low = 0, high = 0;
};

// Something that a module measures: one value, or one for each lane of the link.
struct Gauge {
  std::vector<double> values;
  std::optional<Range> limits;  // the module's own, for its alarms

  [[nodiscard]] std::optional<double> lowest() const;
  [[nodiscard]] std::optional<double> highest() const;
};

struct Module {
  std::string_view type;  // "optical cable", "copper"
  std::string vendor, part, revision, serial, firmware;
  std::optional<double> metres;
  std::optional<unsigned> nanometres;
  Gauge celsius, volts, rx_dbm, tx_dbm, bias_ma;
  bool lanes_unknown = false;  // it has optics, but which of its lanes are this port's is not known
};

struct GaugeKind {
  Gauge Module::*gauge;
  std::string_view key;  // in JSON and metrics
  std::string_view name, unit;
  int decimals;
  bool has_lanes;
};

inline constexpr std::array gauge_kinds{
    GaugeKind{&Module::celsius, "celsius", "temperature", "C", 0, false},
    GaugeKind{&Module::volts, "volts", "supply", "V", 2, false},
    GaugeKind{&Module::rx_dbm, "rx_dbm", "receive power", "dBm", 1, true},
    GaugeKind{&Module::tx_dbm, "tx_dbm", "transmit power", "dBm", 1, true},
    GaugeKind{&Module::bias_ma, "bias_ma", "laser bias", "mA", 1, true},
};

struct PortFacts {
  PortRef port;
  std::optional<ErrorRates> since_clear;
  std::optional<ErrorRates> recent;  // since an earlier look, unless the counters were cleared or stood still
  std::optional<Module> module;      // none where the cage is empty, too
  std::string last_down;             // why; empty if it has not gone down
  bool runs_ndr = false;
  std::optional<bool> retransmits;  // whether the link sends again what its FEC cannot mend
};

// Whether the module sends light, and so has values for each lane.
bool is_optical(const nvidia::ModulePage& page);

// None if the port gave nothing. `earlier` is of the same fabric.
std::optional<PortFacts> facts_of(const Snapshot& snapshot, PortRef port, const Snapshot* earlier = nullptr);

// "RS(544,514)"
std::string fec_name(const nvidia::OperationPage& page);
// Firmware's own diagnosis of the link.
std::string advice_in(const nvidia::AdvicePage& page);

struct HistogramBin {
  unsigned fewest_errors, most_errors;  // symbols that were corrected in one codeword
  uint64_t codewords;
};
std::vector<HistogramBin> histogram_of(const PortDetails& details);

// Text from a register, without its padding on either side.
std::string padded_text(Bytes field);
// "3e-09", "0", or "-" for none.
std::string rate_text(std::optional<double> rate);

}  // namespace ibx
