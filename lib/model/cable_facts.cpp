#include "model/cable_facts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"

namespace ibx {
namespace {

using nvidia::ErrorStatistics;
using nvidia::ModulePage;

constexpr double dark_dbm = -40;

uint64_t element(Bytes list, unsigned index, unsigned width) { return read_bits(list, index * width, width); }

// Firmware writes "no error" as 15e-255, and leaves zeros where it has no such rate.
std::optional<double> stated_rate(unsigned coefficient, unsigned magnitude) {
  if (magnitude == 0) return std::nullopt;
  return magnitude == 255 ? 0.0 : parse_decimal(fmt::format("{}e-{}", coefficient, magnitude));
}

ErrorRates rates_in(const ErrorStatistics& counts, const NodeHardware* node) {
  using S = ErrorStatistics;
  ErrorRates rates{stated_rate(counts.get(S::raw_coefficient), counts.get(S::raw_magnitude)),
                   stated_rate(counts.get(S::effective_coefficient), counts.get(S::effective_magnitude)),
                   stated_rate(counts.get(S::symbol_coefficient), counts.get(S::symbol_magnitude)),
                   static_cast<double>(counts.get(S::milliseconds)) / 1000,
                   counts.get(S::bits),
                   counts.get(S::effective_errors),
                   counts.get(S::symbol_errors)};
  for (unsigned lane = 0; lane < rates.lane_errors.size(); ++lane) {
    rates.lane_errors.at(lane) = element(counts.get_bytes(S::lane_errors), lane, 64);
  }
  // Chips older than 16 nm keep the effective errors where later ones keep the symbol errors.
  const uint8_t process = node != nullptr && node->info ? node->info->get(nvidia::GeneralInfo::process) : 0;
  if (process == 1 || process == 2) {
    rates.effective_errors = std::exchange(rates.symbol_errors, std::nullopt).value_or(0);
    rates.symbol.reset();
  }
  return rates;
}

std::optional<ErrorRates> growth(const ErrorRates& before, const ErrorRates& now) {
  if (now.bits <= before.bits || now.seconds < before.seconds || now.effective_errors < before.effective_errors ||
      now.symbol_errors < before.symbol_errors) {
    return std::nullopt;
  }
  ErrorRates gained{.seconds = now.seconds - before.seconds,
                    .bits = now.bits - before.bits,
                    .effective_errors = now.effective_errors - before.effective_errors};
  const auto rate = [&gained](double errors) { return errors / static_cast<double>(gained.bits); };
  for (size_t lane = 0; lane < now.lane_errors.size(); ++lane) {
    if (now.lane_errors.at(lane) < before.lane_errors.at(lane)) return std::nullopt;
    gained.lane_errors.at(lane) = now.lane_errors.at(lane) - before.lane_errors.at(lane);
  }
  // A count that stays at zero beside a rate that does not is not kept by this firmware.
  if (now.lane_errors != ErrorRates().lane_errors || now.raw == 0.0) {
    gained.raw = rate(std::accumulate(gained.lane_errors.begin(), gained.lane_errors.end(), 0.0));
  }
  if (now.effective_errors != 0 || now.effective == 0.0) {
    gained.effective = rate(static_cast<double>(gained.effective_errors));
  }
  if (now.symbol_errors) {
    gained.symbol_errors = *now.symbol_errors - before.symbol_errors.value_or(0);
    gained.symbol = rate(static_cast<double>(*gained.symbol_errors));
  }
  return gained;
}

bool is_cmis(const ModulePage& page) {
  const uint8_t form = page.get(ModulePage::form);
  return (form >= 5 && form <= 8) || form == 10;
}

bool is_optical(const ModulePage& page) {
  const uint8_t technology = page.get(ModulePage::technology);
  return page.get(ModulePage::type) != ModulePage::Type::passive_copper &&
         (is_cmis(page) ? technology : technology >> 4) <= 9;
}

std::string_view module_type(const ModulePage& page) {
  switch (page.get(ModulePage::type)) {
    case ModulePage::Type::active_cable:
      return is_optical(page) ? "optical cable" : "active copper";
    case ModulePage::Type::transceiver:
      return "transceiver";
    case ModulePage::Type::passive_copper:
      return "copper";
    default:
      return "unidentified";
  }
}

std::optional<double> length_in_metres(const ModulePage& page) {
  const uint8_t code = page.get(ModulePage::length);
  const double metres = is_cmis(page) ? (code & 63) * std::pow(10, code >> 6) / 10 : code;
  return metres == 0 ? std::nullopt : std::optional(metres);
}

// Zeros stand for what a module does not measure.
template <typename Convert>
Gauge gauge_of(const std::vector<uint16_t>& values, uint16_t low, uint16_t high, bool zero_is_a_value,
               const Convert& convert) {
  Gauge gauge;
  if (convert(low) < convert(high)) gauge.limits = {convert(low), convert(high)};
  if (std::ranges::any_of(values, [](uint16_t value) { return value != 0; }) || (zero_is_a_value && gauge.limits)) {
    std::ranges::transform(values, std::back_inserter(gauge.values), convert);
  }
  return gauge;
}

void add_optics(Module& module, const ModulePage& page, bool in_microwatts, unsigned lanes, bool link_up) {
  const auto of_lanes = [&](const auto& field) {
    std::vector<uint16_t> values(lanes);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      values[lane] = static_cast<uint16_t>(element(page.get_bytes(field), lane, 16));
    }
    return values;
  };
  const auto to_dbm = [in_microwatts](uint16_t power) -> double {
    if (!in_microwatts) return static_cast<int16_t>(power);
    return power == 0 ? dark_dbm : std::round(1000 * std::log10(power / 1000.0)) / 100 + 0.0;
  };
  const auto power = [&](const auto& field, const auto& low, const auto& high) {
    Gauge gauge = gauge_of(of_lanes(field), page.get(low), page.get(high), true, to_dbm);
    // No link is up in the dark, so such a module does not measure its light.
    if (link_up && gauge.highest() <= dark_dbm) gauge.values.clear();
    return gauge;
  };
  module.rx_dbm = power(ModulePage::rx_power, ModulePage::rx_power_low, ModulePage::rx_power_high);
  module.tx_dbm = power(ModulePage::tx_power, ModulePage::tx_power_low, ModulePage::tx_power_high);
  module.bias_ma =
      gauge_of(of_lanes(ModulePage::bias), page.get(ModulePage::bias_low), page.get(ModulePage::bias_high), false,
               [&page](uint16_t bias) { return (bias << page.get(ModulePage::bias_doublings)) / 500.0; });
  if (const uint16_t wavelength = page.get(ModulePage::wavelength); wavelength != 0) module.nanometres = wavelength;
}

std::optional<Module> module_in(const ModulePage& page, bool in_microwatts, const Graph& graph, PortRef port) {
  Module module{module_type(page), padded_text(page.get_bytes(ModulePage::vendor)),
                padded_text(page.get_bytes(ModulePage::part)), padded_text(page.get_bytes(ModulePage::revision)),
                padded_text(page.get_bytes(ModulePage::serial))};
  const ModulePage::Type type = page.get(ModulePage::type);
  if (type == ModulePage::Type::unplugged || (type == ModulePage::Type::unidentified && module.part.empty())) {
    return std::nullopt;
  }
  if (const uint32_t version = page.get(ModulePage::firmware); version != 0) {
    module.firmware = fmt::format("{}.{}.{}", version >> 24, version >> 16 & 0xff, version & 0xffff);
  }
  module.metres = length_in_metres(page);
  const auto word = [&page](const auto& field) { return static_cast<uint16_t>(page.get(field)); };
  module.celsius =
      gauge_of({word(ModulePage::temperature)}, word(ModulePage::temperature_low), word(ModulePage::temperature_high),
               false, [](uint16_t value) { return static_cast<int16_t>(value) / 256.0; });
  module.volts = gauge_of({word(ModulePage::voltage)}, word(ModulePage::voltage_low), word(ModulePage::voltage_high),
                          false, [](uint16_t value) { return value / 10000.0; });
  const bool link_up = graph.node(port.node).is_linked(port.port);
  const unsigned width = link_up ? graph.rate(port).lanes : 0;
  if (is_optical(page))
    add_optics(module, page, in_microwatts, width == 0 ? 4 : std::min(width, ModulePage::lanes), link_up);
  return module;
}

std::string down_reason(unsigned code) {
  static constexpr std::array<std::string_view, 38> reasons{"",
                                                            "unknown cause",
                                                            "high error rate",
                                                            "block lock lost",
                                                            "alignment lost",
                                                            "FEC sync lost",
                                                            "PLL lock lost",
                                                            "FIFO overflow",
                                                            "",
                                                            "too many minor errors",
                                                            "retransmission timeout",
                                                            "heartbeat lost",
                                                            "credit watchdog",
                                                            "link integrity",
                                                            "buffer overrun",
                                                            "out-of-band command",
                                                            "out-of-band command, at a high error rate",
                                                            "in-band command",
                                                            "in-band command, at a high error rate",
                                                            "",
                                                            "remote fault",
                                                            "the peer began training",
                                                            "management command",
                                                            "cable unplugged",
                                                            "cable unreadable",
                                                            "cable overheated",
                                                            "too much current",
                                                            "power budget",
                                                            "recovery from raw errors",
                                                            "recovery from effective errors",
                                                            "recovery from symbol errors",
                                                            "recovery from the credit watchdog",
                                                            "the peer went to sleep",
                                                            "the peer was disabled",
                                                            "the peer was locked",
                                                            "the peer overheated",
                                                            "the peer was forced down",
                                                            "the peer was reset"};
  return code < reasons.size() && !reasons.at(code).empty() ? std::string(reasons.at(code))
                                                            : fmt::format("reason {}", code);
}

std::string last_down_in(const nvidia::LinkDownPage& page) {
  using nvidia::LinkDownPage;
  constexpr uint8_t remote_receiver = 2, unknown = 1;
  const uint8_t local = page.get(LinkDownPage::local_reason), remote = page.get(LinkDownPage::remote_reason);
  const bool is_remote = remote > unknown && (local <= unknown || page.get(LinkDownPage::blame) == remote_receiver);
  if (is_remote) return down_reason(remote) + ", at the far end";
  return local == 0 && remote == 0 ? "" : down_reason(std::max(local, unknown));
}

std::optional<ErrorRates> rates_at(const Hardware& hardware, PortRef port) {
  const PortHardware* read = hardware.find(port);
  if (read == nullptr || !read->errors) return std::nullopt;
  return rates_in(*read->errors, hardware.find(port.node));
}

}  // namespace

std::optional<double> Gauge::lowest() const {
  return values.empty() ? std::nullopt : std::optional(std::ranges::min(values));
}

std::optional<double> Gauge::highest() const {
  return values.empty() ? std::nullopt : std::optional(std::ranges::max(values));
}

std::optional<PortFacts> facts_of(const Snapshot& snapshot, PortRef port, const Snapshot* earlier) {
  const PortHardware* read = snapshot.hardware ? snapshot.hardware->find(port) : nullptr;
  if (read == nullptr) return std::nullopt;
  PortFacts facts{port, rates_at(*snapshot.hardware, port)};
  if (read->module) facts.module = module_in(*read->module, read->power_in_microwatts, snapshot.graph(), port);
  if (read->last_down) facts.last_down = last_down_in(*read->last_down);
  if (earlier == nullptr || !earlier->hardware || !facts.since_clear) return facts;
  const auto node = earlier->graph().find(snapshot.graph().node(port.node).guid());
  const auto before = node ? rates_at(*earlier->hardware, {*node, port.port}) : std::nullopt;
  if (before) facts.recent = growth(*before, *facts.since_clear);
  return facts;
}

std::string fec_name(const nvidia::OperationPage& page) {
  switch (const uint16_t mode = page.get(nvidia::OperationPage::fec)) {
    case 0:
      return "none";
    case 1:
      return "Firecode";
    case 2:
      return "RS(528,514)";
    case 3:
      return "RS(271,257)";
    case 6:
    case 7:
      return "RS(544,514)";
    case 11:
    case 12:
      return "RS(544,514) with retransmission";
    case 13:
      return "RS(271,257) with retransmission";
    default:
      return fmt::format("mode {}", mode);
  }
}

std::string advice_in(const nvidia::AdvicePage& page) {
  const std::string message = padded_text(page.get_bytes(nvidia::AdvicePage::message));
  const uint16_t code = page.get(nvidia::AdvicePage::code);
  if (code == 0) return message.empty() ? "nothing is wrong" : message;
  return message.empty() ? fmt::format("code {}", code) : fmt::format("{} (code {})", message, code);
}

std::vector<HistogramBin> histogram_of(const PortDetails& details) {
  using nvidia::HistogramBins;
  std::vector<HistogramBin> bins;
  if (!details.bins || !details.histogram) return bins;
  const size_t count = std::min<size_t>(details.bins->get(HistogramBins::count), nvidia::FecHistogram::most_bins);
  for (unsigned bin = 0; bin < count; ++bin) {
    using Errors = HistogramBins::Range;
    const Errors errors = Errors::from(details.bins->get_bytes(HistogramBins::ranges).subspan(bin * Errors::size));
    bins.push_back({errors.get(Errors::fewest_errors), errors.get(Errors::most_errors),
                    element(details.histogram->get_bytes(nvidia::FecHistogram::codewords), bin, 64)});
  }
  return bins;
}

std::string padded_text(Bytes field) {
  while (!field.empty() && field.front() == 0) field = field.subspan(1);
  return std::string(trim(text_in(field)));
}

std::string rate_text(std::optional<double> rate) {
  if (!rate) return "-";
  if (*rate == 0) return "0";
  std::string text = fmt::format("{:.1e}", *rate);
  return text.compare(1, 2, ".0") == 0 ? text.erase(1, 2) : text;
}

}  // namespace ibx
