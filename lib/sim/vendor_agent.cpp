#include "sim/vendor_agent.h"

#include <cmath>

#include "sim/builder.h"
#include "sim/fabric.h"

namespace ibx::sim {
namespace {

using namespace nvidia;
using VendorPort = VendorAgent::PortState;

constexpr uint16_t slowest_fan_rpm = 3000;

template <typename Layout>
std::array<uint8_t, block_size> as_register(const Layout& layout) {
  std::array<uint8_t, block_size> bytes{};
  std::ranges::copy(layout.bytes, bytes.begin());
  return bytes;
}

template <typename Layout, typename Field>
void set_element(Layout& layout, const Field& list, unsigned index, unsigned width, double value) {
  write_bits(layout.bytes, list.offset + index * width, width, static_cast<uint64_t>(std::llround(value)));
}

// Its coefficient and magnitude.
std::pair<uint8_t, uint8_t> encoded_rate(double rate) {
  if (rate <= 0) return {15, 255};
  const double magnitude = std::ceil(-std::log10(rate) - 1e-9);
  return {static_cast<uint8_t>(std::lround(rate * std::pow(10, magnitude))), static_cast<uint8_t>(magnitude)};
}

ErrorStatistics error_statistics(const VendorPort& state, double seconds, LinkRate rate) {
  using S = ErrorStatistics;
  const double bits = seconds * rate.data_bits_per_second();
  S counts;
  counts.set(S::milliseconds, static_cast<uint64_t>(1000 * seconds))
      .set(S::bits, static_cast<uint64_t>(bits))
      .set(S::symbol_errors, static_cast<uint64_t>(bits * state.symbol_ber))
      .set(S::effective_errors, static_cast<uint64_t>(bits * state.effective_ber));
  const unsigned lanes = std::min<unsigned>(rate.lanes, ModulePage::lanes);
  for (unsigned lane = 0; lane < lanes; ++lane)
    set_element(counts, S::lane_errors, lane, 64, bits * state.raw_ber / lanes);
  const auto set_rate = [&counts](const auto& coefficient, const auto& magnitude, double value) {
    counts.set(coefficient, encoded_rate(value).first).set(magnitude, encoded_rate(value).second);
  };
  set_rate(S::raw_coefficient, S::raw_magnitude, state.raw_ber);
  set_rate(S::effective_coefficient, S::effective_magnitude, state.effective_ber);
  set_rate(S::symbol_coefficient, S::symbol_magnitude, state.symbol_ber);
  return counts;
}

// Errors come in bursts, so each further one in a codeword is far likelier than the first.
FecHistogram fec_histogram(const VendorPort& state, double bits) {
  constexpr double codeword_bits = 5440;
  const double first = std::min(0.5, state.raw_ber * codeword_bits), further = std::sqrt(first);
  FecHistogram histogram;
  double codewords = bits / codeword_bits;
  for (unsigned bin = 0; bin < FecHistogram::most_bins; ++bin) {
    set_element(histogram, FecHistogram::codewords, bin, 64, codewords);
    codewords *= bin == 0 ? first : further / 2;
  }
  return histogram;
}

HistogramBins histogram_bins() {
  HistogramBins bins;
  for (unsigned bin = 0; bin < FecHistogram::most_bins; ++bin)
    set_element(bins, HistogramBins::ranges, bin, 32, bin * 0x10001);
  return bins.set(HistogramBins::count, FecHistogram::most_bins);
}

bool has_twin_cages(const Node& node) {
  const uint16_t device = node.info.get(NodeInfo::device_id);
  return device == device_id::quantum_2 || device == device_id::quantum_3;
}

// `light` is what each lane of the module receives.
ModulePage module_page(const VendorPort& state, std::span<const double> light, bool in_microwatts) {
  using M = ModulePage;
  M page;
  page.set_bytes(M::vendor, bytes_of("Simulated       "))
      .set_bytes(M::part, bytes_of(state.is_optical ? "SIM-AOC-15M     " : "SIM-DAC-2M      "))
      .set_bytes(M::revision, bytes_of({"\0\0A1", 4}))
      .set_bytes(M::serial, bytes_of(fmt::format("{:16}", state.serial)));
  if (!state.is_optical) return page.set(M::type, M::Type::passive_copper).set(M::technology, 0xa0).set(M::length, 2);
  const auto power = [in_microwatts](double dbm) {
    return static_cast<uint16_t>(std::lround(in_microwatts ? 1000 * std::pow(10, dbm / 10) : dbm));
  };
  for (unsigned lane = 0; lane < light.size(); ++lane) {
    set_element(page, M::rx_power, lane, 16, power(light[lane]));
    set_element(page, M::tx_power, lane, 16, power(1));
    set_element(page, M::bias, lane, 16, 3650);
  }
  constexpr uint8_t osfp = 8, fifteen_metres_in_cmis = 0x40 | 15;
  if (light.size() > 4) page.set(M::form, osfp);
  page.set(M::type, M::Type::active_cable)
      .set(M::length, light.size() > 4 ? fifteen_metres_in_cmis : 15)
      .set(M::wavelength, 850);
  page.set(M::temperature, static_cast<int16_t>(256 * state.celsius));
  page.set(M::temperature_high, 80 * 256).set(M::temperature_low, -5 * 256);
  page.set(M::voltage, 32900).set(M::voltage_high, 36300).set(M::voltage_low, 29700);
  page.set(M::rx_power_high, power(4)).set(M::rx_power_low, power(-6));
  page.set(M::tx_power_high, power(4)).set(M::tx_power_low, power(-4));
  return page.set(M::bias_high, 6500).set(M::bias_low, 1500);
}

PowerSupplies power_supplies() {
  using Supply = PowerSupplies::Supply;
  Supply supply;
  supply.set(Supply::presence, Supply::present).set(Supply::dc, Supply::dc_good).set(Supply::fan, Supply::fan_good);
  PowerSupplies both;
  both.set_bytes(PowerSupplies::first, supply.set(Supply::watts, 148).bytes);
  return both.set_bytes(PowerSupplies::second, supply.set(Supply::watts, 131).bytes);
}

}  // namespace

VendorAgent::VendorAgent(Fabric& fabric) : fabric_(fabric), began_(fabric.loop().now()) {}

VendorAgent::PortState VendorAgent::state_of(PortRef port) const {
  if (const auto edited = ports_.find(port); edited != ports_.end()) return edited->second;
  const Graph& graph = fabric_.graph();
  const PortRef peer = graph.port(port).peer.value_or(port);
  const auto id_of = [&graph](PortRef end) { return raw(graph.node(end.node).guid()) << 8 | end.port; };
  const auto spread = static_cast<double>(id_of(port) % 251 % 9);
  return {.raw_ber = (1 + spread) * 1e-9,
          .serial = fmt::format("SIM{:08X}", std::min(id_of(port), id_of(peer)) & 0xffffffff),
          .is_optical = graph.node(port.node).is_switch() && graph.node(peer.node).is_switch(),
          .celsius = 48 + spread,
          .rx_dbm = {0.4, -spread / 8, 0.9, -0.2}};
}

VendorAgent::NodeState VendorAgent::state_of(NodeIndex node) const {
  if (const auto edited = nodes_.find(node); edited != nodes_.end()) return edited->second;
  const Duration uptime = std::chrono::hours(24 * 200 + node % 24);
  if (!fabric_.graph().node(node).is_switch()) return {{20, 39, 1002}, uptime};
  return {{27, 2012, 1010}, uptime, 51.0 + node % 7, {6100, 5400, 6150, 5380}};
}

GeneralInfo VendorAgent::general_info(NodeIndex node) const {
  const NodeState state = state_of(node);
  const Node& own = fabric_.graph().node(node);
  constexpr uint8_t sixteen_nanometres = 3;
  return GeneralInfo()
      .set(GeneralInfo::device_id, own.info.get(NodeInfo::device_id))
      .set(GeneralInfo::process, sixteen_nanometres)
      .set(GeneralInfo::uptime, static_cast<uint32_t>(to_seconds(state.uptime + fabric_.loop().now() - began_)))
      .set_bytes(GeneralInfo::psid, bytes_of(own.is_switch() ? "SIM_0000000063" : "SIM_0000000223"))
      .set(GeneralInfo::major, state.firmware[0])
      .set(GeneralInfo::minor, state.firmware[1])
      .set(GeneralInfo::sub_minor, state.firmware[2])
      .set(GeneralInfo::has_registers, state.offers_registers);
}

// 0 if it is none.
PortNumber VendorAgent::infiniband_port(NodeIndex node, unsigned local_port) const {
  const Node& own = fabric_.graph().node(node);
  if (!own.is_switch()) return local_port == 1 ? fabric_.first_end_port(node).port : 0;
  constexpr unsigned most_local_ports = 148;
  if (2U * own.port_count() > most_local_ports) return static_cast<PortNumber>(local_port);
  const bool exists = local_port % 2 == 1 && local_port < 2U * own.port_count();
  return exists ? static_cast<PortNumber>(own.port_count() - local_port / 2) : 0;
}

VendorAgent::Register VendorAgent::read_module(PortRef port, bool in_microwatts) const {
  const Node& node = fabric_.graph().node(port.node);
  const unsigned first = has_twin_cages(node) ? (port.port - 1U) | 1U : port.port;
  const unsigned last = std::min<unsigned>(has_twin_cages(node) ? first + 1 : first, node.port_count());
  std::vector<double> light;
  for (unsigned number = first; number <= last; ++number) {
    std::ranges::copy(state_of(PortRef{port.node, static_cast<PortNumber>(number)}).rx_dbm, std::back_inserter(light));
  }
  return as_register(module_page(state_of(port), light, in_microwatts));
}

Result<VendorAgent::Register, uint16_t> VendorAgent::read_map(PortRef port, uint32_t id) const {
  const Node& node = fabric_.graph().node(port.node);
  const NodeState own = state_of(port.node);
  const bool has_pllp = node.info.get(NodeInfo::device_id) == device_id::quantum_3;
  if (id == LaneMapping::id ? !own.maps_lanes : !own.maps_ports || has_pllp != (id == PanelMapping::id)) {
    return tl::unexpected(status_no_such_register);
  }
  if (id == PortMapping::id) return as_register(PortMapping().set(PortMapping::infiniband_port, port.port));
  if (id == PanelMapping::id) {
    return as_register(PanelMapping()
                           .set(PanelMapping::cage, (port.port + 1) / 2)
                           .set(PanelMapping::ports_in_cage_log2, 1)
                           .set(PanelMapping::place_in_cage, 2 - port.port % 2));
  }
  const unsigned first = has_twin_cages(node) && port.port % 2 == 0 ? 4 : 0;
  // A chip that carries one plane has only that plane's lane of each port.
  const unsigned width = has_pllp ? 1 : 4;
  const unsigned plane = has_pllp ? port.node % 4 : 0;
  LaneMapping lanes;
  for (unsigned lane = 0; lane < width; ++lane)
    set_element(lanes, LaneMapping::list, lane, 32, (first + plane + lane) << 16);
  return as_register(lanes.set(LaneMapping::width, width));
}

Result<VendorAgent::Register, uint16_t> VendorAgent::read_port(NodeIndex node, uint32_t id,
                                                               const PortIndex& index) const {
  const NodeState own = state_of(node);
  const uint8_t number = index.get(PortIndex::local_port);
  const bool by_infiniband_number = index.get(PortIndex::numbering) == 1;
  const PortRef port{node, by_infiniband_number ? number : infiniband_port(node, number)};
  if (port.port == 0 || port.port > fabric_.graph().node(node).port_count() ||
      (by_infiniband_number && !own.takes_infiniband_numbers)) {
    return tl::unexpected(mad_status::bad_value);
  }
  if (id == PortMapping::id || id == PanelMapping::id || id == LaneMapping::id) return read_map(port, id);
  if (id == HistogramBins::id) return as_register(histogram_bins());
  const PortState state = state_of(port);
  if (id == ppcnt_id) {
    const double seconds = fabric_.link_peer(port) ? to_seconds(state.counted_for + fabric_.loop().now() - began_) : 0;
    const ErrorStatistics counts = error_statistics(state, seconds, fabric_.graph().rate(port));
    if (index.get(PortIndex::group) == ErrorStatistics::group) return as_register(counts);
    if (index.get(PortIndex::group) != FecHistogram::group) return tl::unexpected(mad_status::bad_value);
    return as_register(fec_histogram(state, static_cast<double>(counts.get(ErrorStatistics::bits))));
  }
  switch (index.get(PortIndex::page)) {
    case OperationPage::page:
      return as_register(
          OperationPage()
              .set(OperationPage::fec, state.fec)
              .set(OperationPage::speed, fabric_.graph().rate(port).speed == Speed::ndr ? OperationPage::ndr : 0));
    case AdvicePage::page:
      return as_register(
          AdvicePage().set(AdvicePage::code, state.advice_code).set_bytes(AdvicePage::message, bytes_of(state.advice)));
    case LinkDownPage::page:
      return as_register(LinkDownPage().set(LinkDownPage::local_reason, state.down_reason));
    case ModulePage::page:
      if (!fabric_.graph().port(port).peer)
        return as_register(ModulePage().set(ModulePage::type, ModulePage::Type::unplugged));
      return read_module(port, own.gives_microwatts && index.get(PortIndex::power_unit) == 1);
    default:
      return tl::unexpected(mad_status::bad_value);
  }
}

Result<VendorAgent::Register, uint16_t> VendorAgent::read_node(NodeIndex node, uint32_t id, Bytes request) const {
  if (id == ppcnt_id || id == pddr_id || id == HistogramBins::id || id == PortMapping::id || id == PanelMapping::id ||
      id == LaneMapping::id) {
    return read_port(node, id, PortIndex::from(request));
  }
  const Node& own = fabric_.graph().node(node);
  const NodeState state = state_of(node);
  uint16_t fans = 0, slow_fans = 0;
  for (size_t fan = 0; fan < state.fan_rpm.size(); ++fan) {
    fans |= 1U << fan;
    if (state.fan_rpm[fan] < slowest_fan_rpm) slow_fans |= 1U << fan;
  }
  switch (own.is_switch() ? id : 0) {
    case SystemInfo::id:
      return as_register(
          SystemInfo()
              .set_bytes(SystemInfo::serial, bytes_of(fmt::format("SIM{:08X}", raw(own.guid()) & 0xffffffff)))
              .set_bytes(SystemInfo::part, bytes_of("SIM-SWITCH")));
    case Temperature::id:
      return as_register(Temperature()
                             .set(Temperature::now, static_cast<int16_t>(8 * state.celsius))
                             .set(Temperature::warning_level, 8 * 105));
    case FanControl::id:
      return as_register(FanControl().set(FanControl::tachometers, fans));
    case FanAlarms::id:
      return as_register(FanAlarms().set(FanAlarms::too_slow, slow_fans));
    case FanSpeed::id: {
      FanSpeed speed = FanSpeed::from(request);
      const size_t fan = speed.get(FanSpeed::tachometer);
      return as_register(speed.set(FanSpeed::rpm, fan < state.fan_rpm.size() ? state.fan_rpm[fan] : 0));
    }
    case PowerSupplies::id:
      return as_register(power_supplies());
    default:
      return tl::unexpected(status_no_such_register);
  }
}

std::optional<Message> VendorAgent::answer(const Delivery& delivery) {
  const Mad& request = delivery.mad;
  const NodeIndex node = delivery.at.node;
  const uint64_t key = state_of(node).key;
  if (key != 0 && request.get(vs_key) != key) {
    ++key_violations_;
    return std::nullopt;
  }
  if (request.get(Mad::method) != Method::get) return message_of(response_to(request, mad_status::bad_method));
  if (request.get(Mad::attribute) == GeneralInfo::id) {
    return message_of(response_to(request).set_bytes(attribute_data, general_info(node).bytes));
  }
  if (request.get(Mad::attribute) != access_register_id || request.get(block_number) != 0) {
    return message_of(response_to(request, mad_status::bad_attribute));
  }
  const auto read = read_node(node, request.get(Mad::modifier), request.get_bytes(register_data));
  return message_of(read ? response_to(request).set_bytes(register_data, *read) : response_to(request, read.error()));
}

}  // namespace ibx::sim
