#include "sim/performance_agent.h"

#include "sim/builder.h"
#include "sim/management_agent.h"

namespace ibx::sim {
namespace {

constexpr double simulated_packet_size = 3200;  // a mix of full packets and acknowledgements
constexpr Duration link_transfer_period = std::chrono::nanoseconds(4);
constexpr uint8_t samples_are_32_bits = 4;

// What the subnet manager's MADs leave on a link that it brings up.
constexpr uint64_t first_packets = 10, data_units_in_a_mad = 72;
uint64_t first_traffic(Counter counter) {
  if (data_counters.contains(counter)) return first_packets * data_units_in_a_mad;
  return CounterSet::from_to(Counter::xmit_packets, Counter::unicast_rcv_packets).contains(counter) ? first_packets : 0;
}

bool stays_zero(const Node& node, const PmaAttribute& attribute, const PmaField& field) {
  return node.info.get(NodeInfo::device_id) == device_id::connect_x7 && &attribute == &pma::extended_counters &&
         (field.counter == Counter::symbol_errors || field.counter == Counter::link_downed);
}

PmaData class_port_info_data(PmaCapabilities capabilities) {
  return PmaData::from(ClassPortInfo()
                           .set(ClassPortInfo::base_version, 1)
                           .set(ClassPortInfo::class_version, 1)
                           .set(ClassPortInfo::capability_mask, capabilities.mask())
                           .set(ClassPortInfo::capability_mask2, capabilities.mask2())
                           .set(ClassPortInfo::response_time, 18)
                           .bytes);
}

// Calls `visit` with each count of the attribute that the port has ever had set.
template <typename Counts, typename Visit>
void for_each_count(const PmaAttribute& attribute, Counts& counts, const Visit& visit) {
  for (const PmaField& field : attribute.fields) {
    for (unsigned place = 0; field.role == PmaField::Role::count && place < field.row_length; ++place) {
      if (const auto found = counts.find(field.name(place)); found != counts.end()) visit(field, place, found->second);
    }
  }
}

}  // namespace

uint64_t PerformanceAgent::Count::total(TimePoint now) const {
  const auto grown = since ? static_cast<uint64_t>(per_second * to_seconds(now - *since)) : 0;
  return base + std::min(grown, ~base);
}

void PerformanceAgent::Count::restart(TimePoint now, bool growing) {
  base = total(now);
  since = growing ? std::optional(now) : std::nullopt;
}

PmaCapabilities PerformanceAgent::capabilities(NodeIndex node) const {
  const auto own = capabilities_.find(node);
  PmaCapabilities claimed = own == capabilities_.end() ? default_capabilities_ : own->second;
  if (!subnet_.graph().node(node).is_switch()) claimed.bits &= ~uint64_t{PmaCapabilities::all_port_select};
  return claimed;
}

// Until a port's counts are changed, write_counts() makes these up: a large fabric has no room for them.
void PerformanceAgent::add_first_traffic(PortRef port) {
  Counts& counts = ports_[port];
  for (const Counter counter : traffic_counters) {
    counts.try_emplace(std::string(to_string(counter)), Count{.base = first_traffic(counter)});
  }
}

PerformanceAgent::Count& PerformanceAgent::count(PortRef port, std::string_view name) {
  if (subnet_.link_peer(port)) add_first_traffic(port);
  Count& found = ports_[port][std::string(name)];
  found.restart(subnet_.loop().now(), subnet_.link_peer(port).has_value());
  return found;
}

void PerformanceAgent::set(PortRef port, std::string_view name, uint64_t value) {
  Count& changed = count(port, name);
  changed.base = value;
  changed.cleared.clear();
}

void PerformanceAgent::set_rate(PortRef port, std::string_view name, double per_second) {
  count(port, name).per_second = per_second;
}

void PerformanceAgent::set_traffic(PortRef from, double bytes_per_second, Duration so_far) {
  const auto flow = [&](PortRef port, std::initializer_list<std::string_view> names, double unit) {
    for (const std::string_view name : names) {
      Count& flowing = count(port, name);
      flowing.per_second = bytes_per_second / unit;
      flowing.base += static_cast<uint64_t>(flowing.per_second * to_seconds(so_far));
    }
  };
  flow(from, {"PortXmitData", "XmtDataSL0"}, octets_per_data_unit);
  flow(from, {"PortXmitPkts", "PortUnicastXmitPkts"}, simulated_packet_size);
  if (const std::optional<PortRef> to = subnet_.graph().port(from).peer) {
    flow(*to, {"PortRcvData", "RcvDataSL0"}, octets_per_data_unit);
    flow(*to, {"PortRcvPkts", "PortUnicastRcvPkts"}, simulated_packet_size);
  }
}

void PerformanceAgent::on_link_change(const Link& link, bool up) {
  for (const PortRef end : {link.a, link.b}) {
    add_first_traffic(end);
    if (!up) ++count(end, to_string(Counter::link_downed)).base;
    for (auto& [name, counted] : ports_[end]) counted.restart(subnet_.loop().now(), up);
  }
}

void PerformanceAgent::on_restart(NodeIndex node) {
  for (auto port = ports_.lower_bound({node, 0}); port != ports_.end() && port->first.node == node; ++port) {
    std::erase_if(port->second, [](const auto& named) { return named.second.per_second == 0; });
    for (auto& [name, counted] : port->second) counted = {.per_second = counted.per_second};
  }
}

std::optional<Message> PerformanceAgent::answer(const Delivery& delivery) {
  const Method method = delivery.mad.get(Mad::method);
  if (method != Method::get && method != Method::set) {
    return message_of(response_to(delivery.mad, mad_status::bad_method));
  }
  const PmaAttribute* attribute = pma::find(delivery.mad.get(Mad::attribute));
  if (attribute == nullptr) return message_of(response_to(delivery.mad, mad_status::bad_attribute));

  const auto data = serve(delivery.at, *attribute, method == Method::set,
                          PmaData::from(delivery.mad.get_bytes(Mad::performance_data)));
  if (!data) return message_of(response_to(delivery.mad, data.error()));
  return message_of(response_to(delivery.mad).set_bytes(Mad::performance_data, data->bytes));
}

Result<PmaData, uint16_t> PerformanceAgent::serve(PortRef at, const PmaAttribute& attribute, bool is_set,
                                                  const PmaData& asked) {
  if (removed_.contains({at.node, attribute.id}) ||
      (&attribute == &pma::extended_counters && !capabilities(at.node).has_extended())) {
    return tl::make_unexpected(mad_status::bad_attribute);
  }
  if (&attribute == &pma::class_port_info) return class_port_info_data(capabilities(at.node));
  if (&attribute == &pma::samples_result) return sample_result(at.node);

  const PortNumber select = asked.get(PmaData::port_select);
  const std::vector<PortRef> ports = IBX_TRY(selected_ports(at, select));
  if (&attribute == &pma::samples_control) return control_sample(at.node, is_set, asked);

  const uint64_t mask = reset_mask_in(attribute, asked);
  PmaData sum = reset_data(attribute, select, mask);
  for (const PortRef port : ports) {
    const PmaAttribute& layout = layout_at(port, attribute);
    if (is_set) reset(port, layout, mask);
    if (!ports_.contains(port) && !subnet_.link_peer(port)) continue;
    if (ports.size() == 1) {
      write_counts(sum, port, layout);
    } else {
      PmaData own;
      write_counts(own, port, layout);
      add_counts(layout, sum, own);
    }
  }
  return sum;
}

Result<std::vector<PortRef>, uint16_t> PerformanceAgent::selected_ports(PortRef at, PortNumber select) const {
  const Node& node = subnet_.graph().node(at.node);
  if (select == 0) return std::vector{at};
  if (select <= node.port_count()) return std::vector{PortRef{at.node, select}};
  if (select != all_ports || !capabilities(at.node).has(PmaCapabilities::all_port_select)) {
    return tl::make_unexpected(mad_status::bad_value);
  }
  std::vector<PortRef> ports;
  for (unsigned port = 0; port <= node.port_count(); ++port) ports.push_back({at.node, static_cast<PortNumber>(port)});
  return ports;
}

const PmaAttribute& PerformanceAgent::layout_at(PortRef port, const PmaAttribute& attribute) const {
  if (&attribute != &pma::extended_speeds || !capabilities(port.node).has(PmaCapabilities::rs_fec_counters)) {
    return attribute;
  }
  const auto extended = get<PortInfoExtended>(subnet_, subnet_.end_port(port), port.port);
  return extended && runs_rs_fec(*extended) ? pma::extended_speeds_rs_fec : attribute;
}

void PerformanceAgent::write_counts(PmaData& data, PortRef port, const PmaAttribute& attribute) const {
  const PmaCapabilities claimed = capabilities(port.node);
  const auto counts = ports_.find(port);
  if (counts == ports_.end()) {
    for (const PmaField& field : attribute.fields) {
      const uint64_t value = field.counter ? first_traffic(*field.counter) : 0;
      if (value != 0 && claimed.has(field.needs)) field.write(data, value);
    }
    return;
  }
  for_each_count(attribute, counts->second, [&](const PmaField& field, unsigned place, const Count& counted) {
    const auto cleared = counted.cleared.find(attribute.id);
    const uint64_t zero = cleared == counted.cleared.end() ? 0 : cleared->second;
    if (!claimed.has(field.needs) || stays_zero(subnet_.graph().node(port.node), attribute, field)) return;
    field.write(data, counted.total(subnet_.loop().now()) - zero, place);
  });
}

void PerformanceAgent::reset(PortRef port, const PmaAttribute& attribute, uint64_t mask) {
  if (subnet_.link_peer(port)) add_first_traffic(port);
  for_each_count(attribute, ports_[port], [&](const PmaField& field, unsigned place, Count& counted) {
    if ((mask >> (field.mask_bit + place) & 1) != 0)
      counted.cleared[attribute.id] = counted.total(subnet_.loop().now());
  });
}

uint8_t PerformanceAgent::status_of(const Sample& sample) const {
  const TimePoint now = subnet_.loop().now();
  if (now >= sample.ends) return sample_status::done;
  return now < sample.begins ? sample_status::waiting : sample_status::running;
}

// A node has one sampler, and ignores a Set until it is done.
PmaData PerformanceAgent::control_sample(NodeIndex node, bool is_set, const PmaData& asked) {
  Sample& sample = samples_[node];
  if (is_set && status_of(sample) == sample_status::done) {
    sample.control = asked;
    sample.begins = subnet_.loop().now() + sample_tick * asked.get(PmaData::sample_start);
    sample.ends = sample.begins + sample_tick * asked.get(PmaData::sample_interval);
  }
  return PmaData(sample.control)
      .set(PmaData::port_select, asked.get(PmaData::port_select))
      .set(PmaData::tick, sample_tick / link_transfer_period - 1)
      .set(PmaData::counter_width, samples_are_32_bits)
      .set(PmaData::control_status, status_of(sample));
}

PmaData PerformanceAgent::sample_result(NodeIndex node) const {
  PmaData result;
  const auto found = samples_.find(node);
  if (found == samples_.end()) return result;
  const Sample& sample = found->second;
  result.set(PmaData::result_tag, sample.control.get(PmaData::control_tag));
  result.set(PmaData::result_status, status_of(sample));

  const auto counts = ports_.find({node, sample.control.get(PmaData::port_select)});
  if (counts == ports_.end() || status_of(sample) != sample_status::done) return result;
  for (unsigned place = 0; place < max_samples; ++place) {
    const uint64_t code = field_after(PmaData::first_sample_select, place).read(sample.control.bytes);
    if (code == 0 || code > samplable_counters.size()) continue;
    if (const auto counted = counts->second.find(to_string(samplable_counters[code - 1]));
        counted != counts->second.end()) {
      const double gained = counted->second.per_second * to_seconds(sample.ends - sample.begins);
      PmaField{PmaData::first_sample}.write(result, static_cast<uint64_t>(gained), place);
    }
  }
  return result;
}

}  // namespace ibx::sim
