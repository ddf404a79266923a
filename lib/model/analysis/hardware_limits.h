// What is too much for a cable or a switch. docs/cables.md gives the source of each default.
#pragma once

#include "base/result.h"
#include "model/analysis/cable_facts.h"
#include "model/analysis/node_facts.h"

namespace ibx {

// A limit that is absent is not applied, or for a temperature, is the device's own.
struct HardwareLimits {
  std::optional<double> symbol_ber = 1e-12, effective_ber = 1e-12;  // what InfiniBand requires
  std::optional<double> recent_symbol_ber = 1e-14;                  // at which NVIDIA's UFM isolates a link
  std::optional<double> raw_ber;                                    // raw errors are normal
  std::optional<double> module_celsius, switch_celsius;
  // On NDR links NVIDIA's limits take the place of the first two, unless those were set.
  bool symbol_ber_was_set = false, effective_ber_was_set = false;

  // "symbol_ber=1e-13,raw_ber=off"
  Result<> set(std::string_view settings);
  friend bool operator==(const HardwareLimits&, const HardwareLimits&) = default;
};

// Whether a rate is high enough that the link's speed and FEC decide the verdict, and so are worth a request.
bool nears_ndr_limits(const nvidia::ErrorStatistics& counts);

struct Trouble {
  // From worst to mildest.
  enum class Kind : uint8_t { data_errors, module_alarm, hidden_errors, heat, fan };

  Kind kind;
  std::string text;  // "symbol error rate 3e-11, over 1e-12"
  bool is_of_heat = false;
};

// Worst first. The rates are the recent ones if those are over a limit, and else those since the last clear.
std::vector<Trouble> troubles_of(const PortFacts& port, const HardwareLimits& limits);
std::vector<Trouble> troubles_of(const NodeFacts& node, const HardwareLimits& limits);

}  // namespace ibx
