#include "model/analysis/hardware_limits.h"

#include <algorithm>

#include "base/text.h"

namespace ibx {
namespace {

// UFM's limit, for a module that has none of its own.
constexpr double usual_module_celsius = 70;
// So few errors are too few to give a rate. UFM allows the same number.
constexpr uint64_t few_errors = 3;

struct RateLimits {
  double warning, error;
};

// From NVIDIA's procedure for bringing up an NDR cluster. They hold for rates that cover at least 125 minutes.
constexpr RateLimits ndr_limits{5e-15, 1e-14}, ndr_limits_before_retransmission{5e-12, 1e-11};

// The counters' clock also runs while a link is down. So the link must have received as many bits as two lanes carry in
// that time.
bool is_long_enough_for_ndr_limits(const ErrorRates& rates) {
  constexpr double least_seconds = 125 * 60;
  return rates.seconds >= least_seconds &&
         static_cast<double>(rates.bits) >= least_seconds * LinkRate{2, Speed::ndr}.data_bits_per_second();
}

struct NamedLimit {
  std::string_view name;
  std::optional<double> HardwareLimits::*limit;
  double most;
};

constexpr std::array named_limits{
    NamedLimit{"symbol_ber", &HardwareLimits::symbol_ber, 1},
    NamedLimit{"recent_symbol_ber", &HardwareLimits::recent_symbol_ber, 1},
    NamedLimit{"effective_ber", &HardwareLimits::effective_ber, 1},
    NamedLimit{"raw_ber", &HardwareLimits::raw_ber, 1},
    NamedLimit{"module_celsius", &HardwareLimits::module_celsius, 1000},
    NamedLimit{"switch_celsius", &HardwareLimits::switch_celsius, 1000},
};

// Over `warning` a link is marginal, and over `error` it loses data. One that is absent is not applied.
struct Levels {
  std::optional<double> warning, error;
};

Levels symbol_levels(const PortFacts& port, const ErrorRates& rates, const HardwareLimits& limits, bool is_recent) {
  if (is_recent) return {.error = limits.recent_symbol_ber};
  if (!port.runs_ndr || limits.symbol_ber_was_set || !is_long_enough_for_ndr_limits(rates)) {
    return {.error = limits.symbol_ber};
  }
  return {ndr_limits.warning, ndr_limits.error};
}

Levels effective_levels(const PortFacts& port, const ErrorRates& rates, const HardwareLimits& limits) {
  // A chip with no symbol error rate does not retransmit, so its effective errors are lost data.
  if (!rates.symbol) return {.error = limits.effective_ber};
  if (!port.runs_ndr || limits.effective_ber_was_set) return {.warning = limits.effective_ber};
  // A link whose FEC is not known gets the higher limits. One that has not yet counted for 125 minutes gets only a
  // warning, and never at a lower rate than it would later.
  const RateLimits own = port.retransmits.value_or(true) ? ndr_limits_before_retransmission : ndr_limits;
  if (!is_long_enough_for_ndr_limits(rates))
    return {.warning = std::max(own.warning, limits.effective_ber.value_or(0))};
  return {own.warning, own.error};
}

std::vector<Trouble> rate_troubles(const PortFacts& port, const ErrorRates& rates, const HardwareLimits& limits,
                                   bool is_recent) {
  std::vector<Trouble> troubles;
  const auto judge = [&](std::string_view name, std::optional<double> rate, uint64_t errors, const Levels& levels) {
    if (rate.value_or(0) == 0 && rates.bits != 0) rate = static_cast<double>(errors) / static_cast<double>(rates.bits);
    const bool is_error = levels.error && rate > levels.error;
    if (!(is_error || (levels.warning && rate > levels.warning)) || (errors != 0 && errors <= few_errors)) return;
    troubles.push_back({is_error ? Trouble::Kind::data_errors : Trouble::Kind::hidden_errors,
                        fmt::format("{}{} error rate {}, over {}", is_recent ? "recent " : "", name, rate_text(rate),
                                    rate_text(is_error ? levels.error : levels.warning))});
  };
  judge("symbol", rates.symbol, rates.symbol_errors.value_or(0), symbol_levels(port, rates, limits, is_recent));
  judge("effective", rates.effective, rates.effective_errors, effective_levels(port, rates, limits));
  judge("raw", rates.raw, 0, {.warning = limits.raw_ber});
  return troubles;
}

void judge_gauge(const GaugeKind& kind, const Gauge& gauge, Range limits, std::vector<Trouble>& troubles) {
  const auto own = [&gauge](double limit) {
    return gauge.limits && (limit == gauge.limits->low || limit == gauge.limits->high) ? "its limit of " : "";
  };
  for (const bool under : {true, false}) {
    const double limit = under ? limits.low : limits.high;
    std::vector<std::string> lanes;
    for (size_t lane = 0; lane < gauge.values.size(); ++lane) {
      if (under ? gauge.values[lane] < limit : gauge.values[lane] > limit) lanes.push_back(std::to_string(lane));
    }
    if (lanes.empty()) continue;
    const int decimals = std::max(kind.decimals, 1);
    troubles.push_back(
        {Trouble::Kind::module_alarm,
         fmt::format("{} {:.{}f} {}{}, {} {}{:.{}f}",
                     kind.has_lanes ? std::string(kind.name) : "module " + std::string(kind.name),
                     (under ? gauge.lowest() : gauge.highest()).value_or(0), decimals, kind.unit,
                     kind.has_lanes ? (lanes.size() == 1 ? " on lane " : " on lanes ") + join(lanes, ", ") : "",
                     under ? "under" : "over", own(limit), limit, kind.decimals),
         !under && kind.gauge == &Module::celsius});
  }
}

}  // namespace

bool nears_ndr_limits(const nvidia::ErrorStatistics& counts) {
  using S = nvidia::ErrorStatistics;
  constexpr unsigned magnitude_of_limit = 15;
  const auto is_near = [&](const auto& magnitude, const auto& errors) {
    const auto stated = counts.get(magnitude);
    return (stated != 0 && stated <= magnitude_of_limit) ||
           static_cast<double>(counts.get(errors)) > ndr_limits.warning * static_cast<double>(counts.get(S::bits));
  };
  return is_near(S::effective_magnitude, S::effective_errors) || is_near(S::symbol_magnitude, S::symbol_errors);
}

Result<> HardwareLimits::set(std::string_view settings) {
  for (const std::string_view setting : split(settings, ',')) {
    const auto parts = split(setting, '=');
    const auto* const named = std::ranges::find(named_limits, to_lower(trim(parts.front())), &NamedLimit::name);
    if (parts.size() != 2 || named == named_limits.end()) {
      std::vector<std::string> names;
      for (const NamedLimit& each : named_limits) names.emplace_back(each.name);
      return usage_error("'{}' is not like symbol_ber=1e-13; the limits are {}", setting, join(names, ", "));
    }
    const std::string value = to_lower(trim(parts.back()));
    const bool is_rate = named->most == 1;
    const std::optional<double> limit = parse_decimal(value);
    if (limit ? *limit < 0 || *limit > named->most : !is_rate || value != "off") {
      return usage_error("{} takes a number from 0 to {}{}, not '{}'", named->name, named->most,
                         is_rate ? " or 'off'" : "", value);
    }
    this->*named->limit = limit;
    symbol_ber_was_set |= named->limit == &HardwareLimits::symbol_ber;
    effective_ber_was_set |= named->limit == &HardwareLimits::effective_ber;
  }
  return {};
}

std::vector<Trouble> troubles_of(const PortFacts& port, const HardwareLimits& limits) {
  std::vector<Trouble> troubles;
  if (port.recent) troubles = rate_troubles(port, *port.recent, limits, true);
  if (troubles.empty() && port.since_clear) {
    troubles = rate_troubles(port, *port.since_clear, limits, false);
    for (Trouble& trouble : troubles) trouble.text += port.recent ? ", but not just now" : "";
  }
  for (const GaugeKind& kind : gauge_kinds) {
    if (!port.module) break;
    const Gauge& gauge = *port.module.*kind.gauge;
    std::optional<Range> range = gauge.limits;
    if (kind.gauge == &Module::celsius) {
      range = range.value_or(Range{-std::numeric_limits<double>::infinity(), usual_module_celsius});
      range->high = limits.module_celsius.value_or(range->high);
    }
    if (range) judge_gauge(kind, gauge, *range, troubles);
  }
  std::ranges::stable_sort(troubles, {}, &Trouble::kind);
  return troubles;
}

std::vector<Trouble> troubles_of(const NodeFacts& node, const HardwareLimits& limits) {
  std::vector<Trouble> troubles;
  const std::optional<double> limit = limits.switch_celsius ? limits.switch_celsius : node.warning_celsius;
  if (node.celsius && limit && *node.celsius > *limit) {
    troubles.push_back({Trouble::Kind::heat,
                        fmt::format("its chip is at {:.1f} C, over {}{:g}", *node.celsius,
                                    limits.switch_celsius ? "" : "its warning level of ", *limit),
                        true});
  }
  for (const Fan& fan : node.fans) {
    if (!fan.has_failed()) continue;
    troubles.push_back(
        {Trouble::Kind::fan, fmt::format("fan {} is too {}{}", fan.number, fan.too_slow ? "slow" : "fast",
                                         fan.rpm ? fmt::format(", at {} rpm", *fan.rpm) : "")});
  }
  return troubles;
}

}  // namespace ibx
