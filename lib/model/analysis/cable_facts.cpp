#include "model/analysis/cable_facts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <utility>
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
  // If the stated rate is above zero and the count is zero, this firmware does not keep the count.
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

std::string_view module_type(const ModulePage& page) {
  switch (page.get(ModulePage::type)) {
    case ModulePage::Type::active_cable:
      return is_optical(page) ? "optical cable" : "active copper";
    case ModulePage::Type::transceiver:
      return "transceiver";
    case ModulePage::Type::passive_copper:
      return "copper";
    case ModulePage::Type::twisted_pair:
      return "twisted pair";
    case ModulePage::Type::co_packaged:
      return "co-packaged optics";
    case ModulePage::Type::optical_engine:
      return "optical engine";
    case ModulePage::Type::external_laser:
      return "external laser";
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

// For each lane of a link, its number in the module.
struct ModuleLanes {
  std::vector<unsigned> receive, transmit;
};

// `width` is that of the link, or 0 if it has none.
std::optional<ModuleLanes> lanes_of(const PortHardware& read, unsigned width) {
  using nvidia::LaneMapping;
  if (!read.lanes) {
    // Without a map, only a link that has all four lanes of a QSFP module is sure of them.
    constexpr std::array<uint8_t, 3> qsfp_forms{0, 1, 7};
    if (width != 4 || std::ranges::count(qsfp_forms, read.module->get(ModulePage::form)) == 0) return std::nullopt;
    return ModuleLanes{{0, 1, 2, 3}, {0, 1, 2, 3}};
  }
  const unsigned mapped = read.lanes->get(LaneMapping::width);
  if (mapped == 0 || mapped > ModulePage::lanes) return std::nullopt;
  ModuleLanes lanes;
  for (unsigned place = 0; place < (width == 0 ? mapped : std::min(width, mapped)); ++place) {
    using Lane = LaneMapping::Lane;
    const Lane lane = Lane::from(read.lanes->get_bytes(LaneMapping::list).subspan(place * Lane::size));
    lanes.transmit.push_back(lane.get(Lane::transmit));
    lanes.receive.push_back(lane.get(read.lanes->get(LaneMapping::receives_apart) ? Lane::receive : Lane::transmit));
    if (std::max(lanes.transmit.back(), lanes.receive.back()) >= ModulePage::lanes) return std::nullopt;
  }
  return lanes;
}

void add_optics(Module& module, const ModulePage& page, bool in_microwatts, const ModuleLanes& lanes, bool link_up) {
  const auto of_lanes = [&page](const auto& field, const std::vector<unsigned>& numbers) {
    std::vector<uint16_t> values;
    for (const unsigned lane : numbers)
      values.push_back(static_cast<uint16_t>(element(page.get_bytes(field), lane, 16)));
    return values;
  };
  const auto to_dbm = [in_microwatts](uint16_t power) -> double {
    if (!in_microwatts) return static_cast<int16_t>(power);
    return power == 0 ? dark_dbm : std::round(1000 * std::log10(power / 1000.0)) / 100 + 0.0;
  };
  const auto power = [&](const std::vector<uint16_t>& values, const auto& low, const auto& high) {
    Gauge gauge = gauge_of(values, page.get(low), page.get(high), true, to_dbm);
    // A link cannot be up without light, so a module that reports none does not measure it.
    if (link_up && gauge.highest() <= dark_dbm) gauge.values.clear();
    return gauge;
  };
  module.rx_dbm =
      power(of_lanes(ModulePage::rx_power, lanes.receive), ModulePage::rx_power_low, ModulePage::rx_power_high);
  module.tx_dbm =
      power(of_lanes(ModulePage::tx_power, lanes.transmit), ModulePage::tx_power_low, ModulePage::tx_power_high);
  module.bias_ma = gauge_of(of_lanes(ModulePage::bias, lanes.transmit), page.get(ModulePage::bias_low),
                            page.get(ModulePage::bias_high), false,
                            [&page](uint16_t bias) { return (bias << page.get(ModulePage::bias_doublings)) / 500.0; });
}

std::optional<Module> module_in(const PortHardware& read, const Graph& graph) {
  const ModulePage& page = read.module.value();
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
  if (!is_optical(page)) return module;
  if (const uint16_t wavelength = page.get(ModulePage::wavelength); wavelength != 0) module.nanometres = wavelength;
  const Node& node = graph.node(read.port.node);
  const bool link_up = node.is_linked(read.port.port);
  // An adapter's module serves all its planes, also one that has fallen.
  const bool has_planes = node.planes(read.port.port).size() > 1;
  const auto lanes = lanes_of(read, link_up && !has_planes ? graph.rate(read.port).lanes : 0);
  module.lanes_unknown = !lanes;
  if (lanes) add_optics(module, page, read.power_in_microwatts, *lanes, link_up);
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

struct FecMode {
  std::string_view code;
  bool retransmits = false;
};

// Null for a mode that is newer than this list.
const FecMode* fec_mode_of(const nvidia::OperationPage& page) {
  static constexpr auto modes = std::to_array<FecMode>({
      {"none"},
      {"Firecode"},
      {"RS(528,514)"},
      {"RS(271,257)"},
      {"4-way interleaved RS(544,514)"},
      {"4-way interleaved RS(546,516)", true},
      {"RS(544,514)"},  // interleaved
      {"RS(544,514)"},
      {"8-way interleaved RS(546,516)", true},
      {"RS(272,258)"},
      {"interleaved RS(272,258)"},
      {"RS(544,514)", true},  // interleaved
      {"RS(544,514)", true},
      {"RS(271,257)", true},
      {"RS(272,258)", true},
      {"interleaved RS(272,258)", true},
      {"2-way interleaved RS(288,258)", true},
      {"4-way interleaved RS(288,258)", true},
      {"8-way interleaved RS(288,258)", true},
  });
  const uint16_t mode = page.get(nvidia::OperationPage::fec);
  return mode < modes.size() ? &modes[mode] : nullptr;
}

}  // namespace

bool is_optical(const ModulePage& page) {
  using enum ModulePage::Type;
  const ModulePage::Type type = page.get(ModulePage::type);
  if (type == passive_copper || type == unplugged || type == twisted_pair) return false;
  const uint8_t technology = page.get(ModulePage::technology);
  return (type >= co_packaged && type <= external_laser) || (is_cmis(page) ? technology : technology >> 4) <= 9;
}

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
  if (read->module) facts.module = module_in(*read, snapshot.graph());
  if (read->last_down) facts.last_down = last_down_in(*read->last_down);
  facts.runs_ndr = snapshot.graph().rate(port).speed == Speed::ndr;
  if (read->operation) {
    facts.runs_ndr |= read->operation->get(nvidia::OperationPage::speed) == nvidia::OperationPage::ndr;
    if (const FecMode* mode = fec_mode_of(*read->operation)) facts.retransmits = mode->retransmits;
  }
  if (earlier == nullptr || !earlier->hardware || !facts.since_clear) return facts;
  const auto node = earlier->graph().find(snapshot.graph().node(port.node).guid());
  const auto before = node ? rates_at(*earlier->hardware, {*node, port.port}) : std::nullopt;
  if (before) facts.recent = growth(*before, *facts.since_clear);
  return facts;
}

std::string fec_name(const nvidia::OperationPage& page) {
  const FecMode* mode = fec_mode_of(page);
  if (mode == nullptr) return fmt::format("mode {}", page.get(nvidia::OperationPage::fec));
  return fmt::format("{}{}", mode->code, mode->retransmits ? " with retransmission" : "");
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
