#include <algorithm>
#include <cmath>

#include "base/si_units.h"
#include "base/text.h"
#include "report/colour.h"
#include "report/listings/cable_report.h"

namespace ibx {
namespace {

void print_detail(Output& out, std::string_view label, std::string_view text) {
  if (!text.empty()) out.print("  {:<17}{}\n", label, without_controls(text));
}

void print_rates(Output& out, std::string_view label, const ErrorRates& rates) {
  print_detail(out, label,
               fmt::format("raw {}, effective {}, symbol {}", rate_text(rates.raw), rate_text(rates.effective),
                           rate_text(rates.symbol)));
  print_detail(out, "",
               fmt::format("{}{} in {} over {}", count_of(rates.effective_errors, "effective error"),
                           rates.symbol_errors ? " and " + count_of(*rates.symbol_errors, "symbol error") : "",
                           with_si_prefix(static_cast<double>(rates.bits), "bit"), uptime_text(rates.seconds)));
  std::vector<std::string> lanes;
  for (const uint64_t errors : rates.lane_errors) lanes.push_back(with_si_prefix(static_cast<double>(errors)));
  while (!lanes.empty() && rates.lane_errors.at(lanes.size() - 1) == 0) lanes.pop_back();
  if (!lanes.empty()) print_detail(out, "", "raw errors by lane: " + join(lanes, ", "));
}

void print_module(Output& out, const Module& module) {
  std::string kind(module.type);
  if (module.metres) kind += fmt::format(", {:g} m", *module.metres);
  if (module.nanometres) kind += fmt::format(", {} nm", *module.nanometres);
  print_detail(out, "module", kind);
  print_detail(out, "vendor", module.vendor);
  print_detail(out, "part", module.revision.empty() ? module.part : module.part + ", revision " + module.revision);
  print_detail(out, "serial", module.serial);
  print_detail(out, "module firmware", module.firmware);
  if (module.lanes_unknown) print_detail(out, "light", "unknown: the device does not say which lanes are this port's");
  for (const GaugeKind& each : gauge_kinds) {
    const Gauge& gauge = module.*each.gauge;
    if (gauge.values.empty()) continue;
    const auto number = [&each](double value) { return fmt::format("{:.{}f}", value, each.decimals); };
    std::vector<std::string> values;
    for (const double value : gauge.values) values.push_back(number(value));
    const std::string limits =
        gauge.limits ? fmt::format(" (limits {} to {})", number(gauge.limits->low), number(gauge.limits->high)) : "";
    print_detail(out, each.name, fmt::format("{} {}{}", join(values, ", "), each.unit, limits));
  }
}

// Counts fall by orders of magnitude from bin to bin, and what matters is how far the tail reaches.
void print_histogram(Output& out, std::span<const HistogramBin> bins) {
  constexpr double marks_per_decade = 3;
  if (std::ranges::all_of(bins, [](const HistogramBin& bin) { return bin.codewords == 0; })) return;
  print_detail(out, "FEC histogram", "codewords by the symbols corrected in each; bars are logarithmic");
  for (const HistogramBin& bin : bins) {
    const std::string errors = bin.fewest_errors == bin.most_errors
                                   ? std::to_string(bin.most_errors)
                                   : fmt::format("{}-{}", bin.fewest_errors, bin.most_errors);
    std::string bar;
    if (bin.codewords != 0) {
      bar = ' ' + std::string(
                      1 + static_cast<size_t>(marks_per_decade * std::log10(static_cast<double>(bin.codewords))), '#');
    }
    out.print("  {:>7} {:>20}{}\n", errors, bin.codewords, bar);
  }
}

}  // namespace

void CableReport::write_details(Output& out) const {
  for (const JudgedCable& cable : cables_) {
    const bool is_linked = snapshot_.graph().node(cable.near.node).is_linked(cable.near.port);
    const Cable* whole = plugged_.at(cable.near);
    const LinkRate rate = whole != nullptr ? rate_of(snapshot_.graph(), *whole) : snapshot_.graph().rate(cable.near);
    const std::string title =
        is_linked ? fmt::format("{}, {}", link_text(end_at(cable.near), end_at(cable.far)), to_string(rate))
                  : to_string(end_at(cable.near)) + " has no link";
    out.print("{}{}\n", &cable == cables_.data() ? "" : "\n", without_controls(title));
    for (const JudgedPort& end : cable.ends) write_end_details(out, end);
  }
}

void CableReport::write_end_details(Output& out, const JudgedPort& port) const {
  const Painter paint(out);
  out.print("\n{}\n", paint(Style::bold, to_string(end_at(port.port))));
  for (const Trouble& trouble : port.troubles) out.print("  {:<17}{}\n", "trouble", paint(Style::bad, trouble.text));
  if (port.since_clear) print_rates(out, "error rates", *port.since_clear);
  if (port.recent) print_rates(out, "recent rates", *port.recent);
  if (shows_recent_ && !port.recent) print_detail(out, "recent rates", "unknown: the counters did not advance");
  print_detail(out, "last down", port.last_down);
  if (port.module) {
    print_module(out, *port.module);
  } else {
    print_detail(out, "module", "none reported");
  }
  const PortDetails* details = details_of(port.port);
  if (details == nullptr) return;
  if (details->advice) print_detail(out, "firmware says", advice_in(*details->advice));
  if (details->operation) print_detail(out, "FEC", fec_name(*details->operation));
  print_histogram(out, histogram_of(*details));
}

}  // namespace ibx
